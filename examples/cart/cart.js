/** The price of a cart in cents, after a discount in percent. */
export const total = (items, discount = 0) => {
  let sum = 0
  for (const item of items) sum += item.price
  return Math.round(sum * (1 - discount / 100))
}
