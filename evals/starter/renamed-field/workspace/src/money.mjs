/** An amount in dollars, as it is printed. */
export const dollars = (amount) => `$${amount.toFixed(2)}`;
