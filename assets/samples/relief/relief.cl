// This kernel has two bugs. The program sees only that the picture's mean is "nan".
//
// 1. Click beside line 22, and press Debug (F5). F10 steps, and Shift+F10 steps back.
// 2. Press F12 and look at `shaded` as "after": the pink pixels are NaNs.
// 3. Click one, and "Who wrote this". Step back until you see what `slope` is.
//    Ctrl+F8 finds the same line unaided.
// 4. Press F2, make the divisor fmax(slope, 1e-6f), and Re-run: the program need not.
// 5. Stop, and press Check. It finds the other bug, which no output shows.

float height_at(global const float *ground, int x, int y, int side) {
    return ground[clamp(y, 0, side) * side + clamp(x, 0, side - 1)];
}

// Lights a landscape from the north-west.
kernel void shade(global const float *ground, global float *shaded, int side) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    float2 gradient;
    gradient.x = height_at(ground, x + 1, y, side) - height_at(ground, x - 1, y, side);
    gradient.y = height_at(ground, x, y + 1, side) - height_at(ground, x, y - 1, side);
    float slope = length(gradient);
    float2 uphill = gradient / slope;
    float light = dot(uphill, (float2)(0.707f, 0.707f));
    shaded[y * side + x] = 0.5f + 0.5f * light * min(1.0f, 20 * slope);
}
