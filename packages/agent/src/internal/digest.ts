import { hash } from "node:crypto"

/** SHA-256 in hex, which is also how blobs are keyed. */
export const digest = (data: string | Uint8Array): string => hash("sha256", data)

/** The key of the blob with this id. */
export const hex = (id: Uint8Array): string => Buffer.from(id.buffer, id.byteOffset, id.length).toString("hex")
