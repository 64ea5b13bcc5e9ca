"""A tree of boxes over one cluster, and sums of distances to it. `far_field` has the mathematics.

Points are [axis, row], always with three axes. Those that a table lacks come first, and are zero.
"""

from typing import NamedTuple

import numpy as np

from clustervet.compute import simd
from clustervet.compute.compiled import inlined, kernel
from clustervet.types import Floats, Ints

DEGREE = 12
# The most that a box may err, as a share of (its distance + the cluster's least mean distance).
TOLERANCE = 5e-8
# Targets that walk the tree together: whole wide vectors on any processor.
FLOCK = 32


class Boxes(NamedTuple):
    """Box 0 holds all the rows, and a box's halves come after it."""

    spans: Ints  # [box, (start, stop, first half or 0)]
    centres: Floats  # [box, axis]
    radii: Floats
    sizes: Floats


class Terms(NamedTuple):
    """The monomials ξ₀ⁱ ξ₁ʲ ξ₂ˡ up to `DEGREE`, numbered `starts[i, j] + l`."""

    starts: Ints
    # Terms by rising degree: [term, degree, the term over ξ₀, ξ₁, ξ₂, and over ξ₀², ξ₁², ξ₂²].
    # A quotient that is no monomial is the number after the last term.
    steps: Ints


@kernel
def split_boxes(points: Floats, weights: Floats, order: Ints, leaf: int, boxes: Boxes) -> int:
    """Cut each box across its longest side, reordering the rows. Returns the number of boxes."""
    spans, centres = boxes.spans, boxes.centres
    spans[0, 1], count, box = len(weights), 1, 0
    while box < count:
        start, stop = spans[box, 0], spans[box, 1]
        longest, widest, middle = 0.0, 0, 0.0
        for axis in range(3):
            low = high = first = points[axis, start]
            total = size = 0.0
            for row in range(start, stop):
                low, high = min(low, points[axis, row]), max(high, points[axis, row])
                total += weights[row] * (points[axis, row] - first)
                size += weights[row]
            centres[box, axis] = first + total / size if size > 0 else first
            boxes.sizes[box] = size
            if high - low > longest:
                longest, widest = high - low, axis
                # The mean copes with long tails. Held inside the range, it leaves no half empty.
                middle = centres[box, axis] if low <= centres[box, axis] < high else low
        farthest = 0.0
        for row in range(start, stop):
            square = 0.0
            for axis in range(3):
                square += (points[axis, row] - centres[box, axis]) ** 2
            farthest = max(farthest, square)
        boxes.radii[box] = np.sqrt(farthest)
        if stop - start > leaf and longest > 0 and count + 2 <= len(spans):
            cut = start
            for row in range(start, stop):
                below = points[widest, row] <= middle
                for axis in range(3):
                    points[axis, row], points[axis, cut] = points[axis, cut], points[axis, row]
                weights[row], weights[cut] = weights[cut], weights[row]
                order[row], order[cut] = order[cut], order[row]
                cut += below
            spans[box, 2] = count
            spans[count, 0], spans[count, 1] = start, cut
            spans[count + 1, 0], spans[count + 1, 1] = cut, stop
            count += 2
        box += 1
    return count


@kernel
def expand_boxes(
    points: Floats,
    weights: Floats,
    boxes: Boxes,
    first: int,
    last: int,
    steps: Ints,
    scratch: Floats,
    series: Floats,
    moments: Floats,
) -> None:
    """Each box's `series`, and its `moments[p]`: Σ w·(r / radius)ᵖ. `scratch` starts as zeros."""
    lanes, count = simd.wide_lanes(scratch), len(steps)
    # Rows of `scratch`: the terms, a zero, their totals, the moments, and the rows in hand.
    totals, powers, held = count + 1, 2 * count + 1, len(scratch) - 4
    zero = simd.wide_splat(scratch, 0)
    for box in range(first, last):
        scale = 1 / boxes.radii[box] if boxes.radii[box] > 0 else 0.0
        for at in range(totals, held):
            simd.store(scratch, at * lanes, zero)
        stop = boxes.spans[box, 1]
        for start in range(boxes.spans[box, 0], stop, lanes):
            for lane in range(lanes):
                row = min(start + lane, stop - 1)
                for axis in range(3):
                    offset = points[axis, row] - boxes.centres[box, axis]
                    scratch[held + axis, lane] = offset * scale
                scratch[held + 3, lane] = weights[row] if start + lane < stop else 0.0
            y0 = simd.wide_load(scratch, held * lanes)
            y1 = simd.wide_load(scratch, (held + 1) * lanes)
            y2 = simd.wide_load(scratch, (held + 2) * lanes)
            power = simd.wide_load(scratch, (held + 3) * lanes)
            simd.store(scratch, 0, power)
            simd.add_to(scratch, totals * lanes, power)
            square = y0 * y0 + y1 * y1 + y2 * y2
            radius = simd.sqrt(square)
            for degree in range(moments.shape[1]):
                simd.add_to(scratch, (powers + degree) * lanes, power)
                power *= radius
            for step in range(1, count):
                once = y0 * simd.wide_load(scratch, steps[step, 2] * lanes)
                once = simd.fma(y1, simd.wide_load(scratch, steps[step, 3] * lanes), once)
                once = simd.fma(y2, simd.wide_load(scratch, steps[step, 4] * lanes), once)
                twice = simd.wide_load(scratch, steps[step, 5] * lanes)
                twice += simd.wide_load(scratch, steps[step, 6] * lanes)
                twice += simd.wide_load(scratch, steps[step, 7] * lanes)
                third = 3 / steps[step, 1]
                term = once * simd.wide_splat(scratch, 2 - third)
                term = simd.fma(twice * square, simd.wide_splat(scratch, third - 1), term)
                simd.store(scratch, steps[step, 0] * lanes, term)
                simd.add_to(scratch, (totals + steps[step, 0]) * lanes, term)
        for at in range(count):
            series[box, at] = simd.total(simd.wide_load(scratch, (totals + at) * lanes))
        for at in range(moments.shape[1]):
            moments[box, at] = simd.total(simd.wide_load(scratch, (powers + at) * lanes))


@inlined
def _least_degree(
    distance: float, radius: float, least_mean: float, moments: Floats, box: int
) -> int:
    """The degree at which the box's series is good enough from this far, or −1."""
    if radius == 0:
        return 0
    ratio = radius / distance
    if ratio < 1:
        allowed = TOLERANCE * moments[box, 0] * (least_mean + distance - radius) * (1 - ratio)
        reach = 2 * radius
        for degree in range(1, DEGREE + 1):
            reach *= ratio
            if reach * moments[box, degree + 1] <= allowed * (2 * degree + 1):
                return degree
    return -1


@inlined
def _add_series(
    flock: Floats, radius: float, degree: int, starts: Ints, series: Floats, box: int
) -> None:
    """Horner's rule, for two vectors at a time where that fills the processor better."""
    lanes, zero = simd.wide_lanes(flock), simd.wide_splat(flock, 0)
    step, base = min(lanes, FLOCK - lanes), box * series.shape[1]
    for at in range(0, FLOCK, 2 * lanes):
        to = at + step
        square, square_ = (
            simd.wide_load(flock, 6 * FLOCK + at),
            simd.wide_load(flock, 6 * FLOCK + to),
        )
        reach = simd.wide_splat(flock, radius)
        scale = reach / square if radius > 0 else zero
        scale_ = reach / square_ if radius > 0 else zero
        z = simd.wide_load(flock, 5 * FLOCK + at) * scale
        z_ = simd.wide_load(flock, 5 * FLOCK + to) * scale_
        y = simd.wide_load(flock, 4 * FLOCK + at) * scale
        y_ = simd.wide_load(flock, 4 * FLOCK + to) * scale_
        outer = outer_ = zero
        for i in range(min(degree, len(starts) - 1), -1, -1):
            middle = middle_ = zero
            for j in range(degree - i, -1, -1):
                inner = inner_ = zero
                first = base + starts[i, j]
                for term in range(first + degree - i - j, first - 1, -1):
                    coefficient = simd.wide_broadcast(series, term)
                    inner = simd.fma(inner, z, coefficient)
                    inner_ = simd.fma(inner_, z_, coefficient)
                middle, middle_ = simd.fma(middle, y, inner), simd.fma(middle_, y_, inner_)
            outer = simd.fma(outer, simd.wide_load(flock, 3 * FLOCK + at) * scale, middle)
            outer_ = simd.fma(outer_, simd.wide_load(flock, 3 * FLOCK + to) * scale_, middle_)
        simd.add_to(flock, 7 * FLOCK + at, outer * simd.sqrt(square))
        if step:
            simd.add_to(flock, 7 * FLOCK + to, outer_ * simd.sqrt(square_))


@inlined
def _add_pairs(flock: Floats, points: Floats, weights: Floats, start: int, stop: int) -> None:
    n = len(weights)
    for at in range(0, FLOCK, simd.wide_lanes(flock)):
        x, y = simd.wide_load(flock, at), simd.wide_load(flock, FLOCK + at)
        z, total = simd.wide_load(flock, 2 * FLOCK + at), simd.wide_splat(flock, 0)
        for row in range(start, stop):
            dx, dy = x - simd.wide_broadcast(points, row), y - simd.wide_broadcast(points, n + row)
            dz = z - simd.wide_broadcast(points, 2 * n + row)
            distance = simd.sqrt(simd.fma(dx, dx, simd.fma(dy, dy, dz * dz)))
            total = simd.fma(distance, simd.wide_broadcast(weights, row), total)
        simd.add_to(flock, 7 * FLOCK + at, total)


@kernel
def sum_boxes(
    targets: Floats,
    points: Floats,
    weights: Floats,
    boxes: Boxes,
    starts: Ints,
    series: Floats,
    moments: Floats,
    least_mean: float,
    leaf: int,
    flock: Floats,
    stack: Ints,
    sums: Floats,
) -> None:
    """Each target's sum of distances to the rows. `targets` are [row, column], as in the table.

    Rows of `flock`: the targets' three axes, the same from a box's centre, that squared, the sums.
    """
    lacking = 3 - targets.shape[1]
    for first in range(0, len(targets), FLOCK):
        for lane in range(FLOCK):
            flock[7, lane] = 0
            for column in range(targets.shape[1]):
                flock[lacking + column, lane] = targets[min(first + lane, len(targets) - 1), column]
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            box, nearest = stack[depth], np.inf
            for at in range(0, FLOCK, simd.wide_lanes(flock)):
                square = simd.wide_splat(flock, 0)
                for axis in range(3):
                    offset = simd.wide_load(flock, axis * FLOCK + at)
                    offset -= simd.wide_broadcast(boxes.centres, 3 * box + axis)
                    simd.store(flock, (3 + axis) * FLOCK + at, offset)
                    square = simd.fma(offset, offset, square)
                simd.store(flock, 6 * FLOCK + at, square)
            for lane in range(FLOCK):
                nearest = min(nearest, flock[6, lane])
            radius = boxes.radii[box]
            degree = _least_degree(np.sqrt(nearest), radius, least_mean, moments, box)
            start, stop, half = boxes.spans[box, 0], boxes.spans[box, 1], boxes.spans[box, 2]
            if degree >= 0 and (stop - start) * 4 * DEGREE > leaf * degree:
                _add_series(flock, radius, degree, starts, series, box)
            elif half:
                stack[depth], stack[depth + 1] = half + 1, half
                depth += 2
            else:
                _add_pairs(flock, points, weights, start, stop)
        for lane in range(min(FLOCK, len(targets) - first)):
            sums[first + lane] = flock[7, lane]
