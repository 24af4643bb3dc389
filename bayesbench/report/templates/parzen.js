// Parzen densities of one feature. Each class's values are in rising order.
const REACH = 5; // In bandwidths. Further from every value, a curve is flat at zero.
const POINTS_PER_BANDWIDTH = 8;

/** The log of the density at one point, which stays finite however far that is from the values. */
function logDensity(values, at, h) {
  if (!values.length) return -Infinity;
  const exponents = values.map((value) => -(((at - value) / h) ** 2) / 2);
  const largest = Math.max(...exponents);
  if (largest === -Infinity) return largest;
  const sum = exponents.reduce((total, exponent) => total + Math.exp(exponent - largest), 0);
  return largest + Math.log(sum / (values.length * h * Math.sqrt(2 * Math.PI)));
}

/** The points follow the values and the bandwidth, so that no peak falls between two of them. */
function densityCurve(values, h) {
  const step = h / POINTS_PER_BANDWIDTH, x = [];
  for (const value of values) {
    for (let offset = -REACH * POINTS_PER_BANDWIDTH; offset <= REACH * POINTS_PER_BANDWIDTH; offset++) {
      const point = value + offset * step;
      if (!x.length || point > x.at(-1) + step / 2) x.push(point);
    }
  }
  let first = 0;
  const y = x.map((point) => {
    while (values[first] < point - 2 * REACH * h) first++;
    let sum = 0;
    for (let at = first; values[at] <= point + 2 * REACH * h; at++) sum += Math.exp(-(((point - values[at]) / h) ** 2) / 2);
    return sum / (values.length * h * Math.sqrt(2 * Math.PI));
  });
  return { x, y };
}

/** By Bayes' rule. NaN where even the logs of all the densities underflow. */
function posteriorsOf(logDensities, priors) {
  const joints = logDensities.map((value, code) => value + Math.log(priors[code]));
  const largest = Math.max(...joints), weights = joints.map((joint) => Math.exp(joint - largest));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}
