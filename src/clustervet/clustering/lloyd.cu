// One iteration of Lloyd's algorithm for many fits on the same rows.
//
// tiles    [tile][column][width]       the rows, laid out as on the CPU
// centers  [fit][column][room]         room is a multiple of 4
// sums     [fit][room][columns + 1]    in fixed point, times `unit`; the last entry is the size
// parts    [fit][block]                each block's share of the cost

// The sum over the block, in a fixed order, for every thread.
template <typename T> __device__ T block_sum(T value) {
    __shared__ T warps[BLOCK_ROWS / 32];
    for (int step = 16; step; step /= 2) value += __shfl_down_sync(~0u, value, step);
    __syncthreads();
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    T total = 0;
    for (int warp = 0; warp < BLOCK_ROWS / 32; warp++) total += warps[warp];
    return total;
}

// A thread labels one row for one fit. The block then updates the sums for the rows that moved.
extern "C" __global__ void assign_rows(
    const float* __restrict__ centers, unsigned long long* sums, float* parts, const int* ks,
    const int* running, int columns, int room, double unit,
    const float* __restrict__ tiles, int* labels, long long n, int width, int fits
) {
    // Neighbouring blocks take the same rows, which keeps them in the cache.
    const long long fit = blockIdx.x % fits, block = blockIdx.x / fits;
    if (!running[fit]) return;
    __shared__ int moves, place[BLOCK_ROWS], from[BLOCK_ROWS], to[BLOCK_ROWS];
    if (threadIdx.x == 0) moves = 0;
    __syncthreads();

    const int k = ks[fit], offset = threadIdx.x / width * columns * width + threadIdx.x % width;
    const long long row = block * BLOCK_ROWS + threadIdx.x;
    const float* own_rows = tiles + block * BLOCK_ROWS * columns;
    float best = 0;
    if (row < n) {
        const int before = labels[fit * n + row];
        const float* own_centers = centers + fit * columns * room;
        int nearest = 0;
        best = __int_as_float(0x7f800000);
        for (int first = 0; first < k; first += 4) {
            float squares[4] = {0, 0, 0, 0};
            #pragma unroll 4
            for (int column = 0; column < columns; column++) {
                const float x = own_rows[offset + column * width];
                const float4 c = *(const float4*)(own_centers + column * room + first);
                squares[0] += (x - c.x) * (x - c.x);
                squares[1] += (x - c.y) * (x - c.y);
                squares[2] += (x - c.z) * (x - c.z);
                squares[3] += (x - c.w) * (x - c.w);
            }
            #pragma unroll
            for (int lane = 0; lane < 4; lane++) {
                if (first + lane < k && squares[lane] < best) {
                    best = squares[lane];
                    nearest = first + lane;
                }
            }
        }
        if (nearest != before) {
            const int move = atomicAdd(&moves, 1);
            place[move] = offset;
            from[move] = before;
            to[move] = labels[fit * n + row] = nearest;
        }
    }
    const float cost = block_sum(best);
    if (threadIdx.x == 0) parts[fit * (gridDim.x / fits) + block] = cost;

    for (int cell = threadIdx.x; moves && cell < k * (columns + 1); cell += BLOCK_ROWS) {
        const int cluster = cell / (columns + 1), column = cell % (columns + 1);
        long long change = 0;
        for (int move = 0; move < moves; move++) {
            const int sign = (to[move] == cluster) - (from[move] == cluster);
            if (sign == 0) continue;
            change += column == columns
                ? sign
                : sign * __double2ll_rn(own_rows[place[move] + column * width] * unit);
        }
        if (change) atomicAdd(sums + fit * room * (columns + 1) + cell, (unsigned long long)change);
    }
}

// A block moves one fit's centres to their means, and stops the fit once that gains too little.
extern "C" __global__ void move_centers(
    float* centers, const long long* sums, const float* parts, const int* ks,
    int* running, int columns, int room, double unit,
    double* costs, int blocks, double tolerance
) {
    const long long fit = blockIdx.x;
    if (!running[fit]) return;
    double cost = 0, gain = 0;
    for (int at = threadIdx.x; at < blocks; at += BLOCK_ROWS) cost += parts[fit * blocks + at];
    cost = block_sum(cost);
    for (int cell = threadIdx.x; cost > 0 && cell < ks[fit] * columns; cell += BLOCK_ROWS) {
        const int cluster = cell / columns, column = cell % columns;
        const long long* own = sums + (fit * room + cluster) * (columns + 1);
        if (own[columns] == 0) continue;
        float* center = centers + (fit * columns + column) * room + cluster;
        const float mean = own[column] / (own[columns] * unit);
        const double shift = (double)mean - *center;
        gain += own[columns] * shift * shift;
        *center = mean;
    }
    gain = block_sum(gain);
    if (threadIdx.x == 0) {
        costs[fit] = cost - gain;
        running[fit] = gain > tolerance * cost;
    }
}
