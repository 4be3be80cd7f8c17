/** The build replaces this with the version in the root's package.json. */
export const VERSION: string = "0.0.0"
