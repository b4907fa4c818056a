// The features' outlines as maps.py packs them, in pixels of the still picture.

const [POINT, LINE] = [0, 1];

class Geometry {
  constructor(count, rings, steps, {cellsPerPixel, radius}) {
    const ringCount = (rings.length - count) / 2;
    const starts = sizes => {
      const sums = new Uint32Array(sizes.length + 1);
      sizes.forEach((size, place) => {
        sums[place + 1] = sums[place] + size;
      });
      return sums;
    };
    Object.assign(this, {count, radius, dimensions: rings.subarray(count + ringCount)});
    this.featureStarts = starts(rings.subarray(0, count));
    this.ringStarts = starts(rings.subarray(count, count + ringCount));
    for (let place = 2; place < steps.length; place++) steps[place] += steps[place - 2];
    this.xy = Float32Array.from(steps, cell => cell / cellsPerPixel);
    this.boxes = Array.from({length: count}, (_, feature) => {
      const box = [Infinity, Infinity, -Infinity, -Infinity];
      const [first, last] = [feature, feature + 1].map(each => 2 * this.ringStarts[this.featureStarts[each]]);
      for (let place = first; place < last; place++) {
        box[place % 2] = Math.min(box[place % 2], this.xy[place]);
        box[2 + (place % 2)] = Math.max(box[2 + (place % 2)], this.xy[place]);
      }
      return box;
    });
  }

  dimension(feature) {
    return this.dimensions[this.featureStarts[feature]];
  }

  meets(feature, west, north, east, south) {
    const box = this.boxes[feature];
    return box[0] <= east && box[2] >= west && box[1] <= south && box[3] >= north;
  }

  // Makes the feature the pen's path. `view` maps a pixel x to x * scale + left.
  trace(pen, feature, {scale, left, top}, pointRadius) {
    pen.beginPath();
    for (let ring = this.featureStarts[feature]; ring < this.featureStarts[feature + 1]; ring++) {
      const first = this.ringStarts[ring],
        last = this.ringStarts[ring + 1];
      for (let vertex = first; vertex < last; vertex++) {
        const x = this.xy[2 * vertex] * scale + left,
          y = this.xy[2 * vertex + 1] * scale + top;
        if (vertex > first) pen.lineTo(x, y);
        else if (last - first > 1) pen.moveTo(x, y);
        else {
          pen.moveTo(x + pointRadius, y);
          pen.arc(x, y, pointRadius, 0, 2 * Math.PI);
        }
      }
    }
  }
}
