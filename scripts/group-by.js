// Vitest prints failures with Map.groupBy, which Node 20 lacks. Tests run in other processes, and do not see this.
Map.groupBy ??= (items, keyOf) => {
  const groups = new Map()
  for (const [index, item] of [...items].entries()) {
    const key = keyOf(item, index)
    groups.set(key, [...(groups.get(key) ?? []), item])
  }
  return groups
}
