import { hash } from "node:crypto"

/** SHA-256 in hex, which is also how blobs are keyed. */
export const digest = (data: string | Uint8Array): string => hash("sha256", data)

/** The key of the blob with this id. */
export const hex = (id: Uint8Array): string => Buffer.from(id.buffer, id.byteOffset, id.length).toString("hex")

/** A UUID that is always the same for one seed. */
export const stableUuid = (seed: string): string =>
  digest(seed).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5")
