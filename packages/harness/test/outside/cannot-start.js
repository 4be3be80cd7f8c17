// Fails before it has done anything.
throw new Error("The configuration is missing.")
