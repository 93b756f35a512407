// Parts a rectangle into nearly square boxes: the squarified treemap of Bruls, Huizing and van Wijk.

const sum = (values) => values.reduce((total, value) => total + value, 0);

// How far from square the worst box is, if these areas share a strip along `side`.
function worstShape(areas, side) {
  const depth = sum(areas) / side;
  return Math.max(areas[0] / depth ** 2, depth ** 2 / areas.at(-1));
}

// `values` are positive, and largest first.
export function squarified(values, width, height) {
  const scale = (width * height) / sum(values);
  const areas = values.map((value) => value * scale);
  const boxes = [];
  let [left, top] = [0, 0];
  while (areas.length) {
    const isColumn = width - left >= height - top;
    const side = isColumn ? height - top : width - left;
    const strip = [areas.shift()];
    while (areas.length && worstShape([...strip, areas[0]], side) <= worstShape(strip, side)) {
      strip.push(areas.shift());
    }
    const depth = sum(strip) / side;
    let along = 0;
    for (const length of strip.map((area) => area / depth)) {
      boxes.push(
        isColumn
          ? { left, top: top + along, width: depth, height: length }
          : { left: left + along, top, width: length, height: depth },
      );
      along += length;
    }
    if (isColumn) left += depth;
    else top += depth;
  }
  return boxes;
}
