import { total } from "./cart.js"

const tea = { price: 450, quantity: 3 }
const cup = { price: 1200, quantity: 1 }

for (const [name, actual, expected] of [
  ["a cup at 10% off", total([cup], 10), 1080],
  ["three teas and a cup", total([tea, cup]), 2550],
]) {
  console.log(actual === expected ? `pass: ${name}` : `FAIL: ${name}: expected ${expected}, got ${actual}`)
  if (actual !== expected) process.exitCode = 1
}
