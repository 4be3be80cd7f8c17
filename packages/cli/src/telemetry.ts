import * as Cause from "effect/Cause"
import * as ConfigProvider from "effect/ConfigProvider"
import * as Effect from "effect/Effect"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as Layer from "effect/Layer"
import * as OtlpMetrics from "effect/observability/OtlpMetrics"
import * as OtlpSerialization from "effect/observability/OtlpSerialization"
import * as OtlpTracer from "effect/observability/OtlpTracer"
import { messageOf } from "./failures.ts"
import { warn } from "./output/print.ts"

const resource = { serviceName: process.env["OTEL_SERVICE_NAME"] || "caretwire" }

/** OpenTelemetry's default exporter is OTLP, while Effect's is none. */
const defaults = ConfigProvider.layerAdd(
  ConfigProvider.fromUnknown({ OTEL_TRACES_EXPORTER: "otlp", OTEL_METRICS_EXPORTER: "otlp" }),
)

/** Effect takes a metric's unit from an attribute, and would export that attribute on each data point as well. */
const withoutUnitAttribute = Layer.effect(
  OtlpSerialization.OtlpSerialization,
  OtlpSerialization.OtlpSerialization.useSync((inner) => ({
    ...inner,
    metrics: (data) => {
      const metrics = data.resourceMetrics.flatMap(({ scopeMetrics }) => scopeMetrics).flatMap((scope) => scope.metrics)
      for (const { sum, gauge, histogram } of metrics)
        for (const point of (sum ?? gauge ?? histogram)?.dataPoints ?? [])
          point.attributes = (point.attributes ?? []).filter(({ key }) => key !== "unit")
      return inner.metrics(data)
    },
  })),
)

/** Exports the program's spans and metrics as the `OTEL_*` variables say. Logs stay out, since they may quote the service. */
export const exporting = <A, E>(program: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  const isJson = process.env["OTEL_EXPORTER_OTLP_PROTOCOL"] !== "http/protobuf"
  const exporters = Layer.merge(OtlpTracer.layerFromConfig({ resource }), OtlpMetrics.layerFromConfig({ resource }))
  const serialization = isJson ? OtlpSerialization.layerJson : OtlpSerialization.layerProtobuf
  const layer = Layer.provide(exporters, [
    Layer.provide(withoutUnitAttribute, serialization),
    FetchHttpClient.layer,
    defaults,
  ]).pipe(
    Layer.catchCause((cause) =>
      Layer.effectDiscard(
        warn(`warning: Telemetry is off, because an OTEL_* variable is wrong: ${messageOf(Cause.squash(cause))}`),
      ),
    ),
  )
  return Effect.provide(program, layer)
}
