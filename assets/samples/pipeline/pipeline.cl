// Finds the edges in a colour frame. Every kernel runs once for each pixel.

int pixel_at(int x, int y, int size) {
    return clamp(y, 0, size - 1) * size + clamp(x, 0, size - 1);
}

kernel void to_grey(global const uchar4 *colour, global float *grey, int size) {
    int i = pixel_at(get_global_id(0), get_global_id(1), size);
    grey[i] = dot(convert_float4(colour[i]), (float4)(0.299f, 0.587f, 0.114f, 0)) / 255;
}

float blur(global const float *image, int2 step, int size, float sigma) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0, weights = 0;
    for (int k = -RADIUS; k <= RADIUS; k++) {
        float weight = 1 / (1 + k * k / (sigma * sigma));
        sum += weight * image[pixel_at(x + k * step.x, y + k * step.y, size)];
        weights += weight;
    }
    return sum / weights;
}

kernel void blur_rows(global const float *in, global float *out, int size, float sigma) {
    out[pixel_at(get_global_id(0), get_global_id(1), size)] = blur(in, (int2)(1, 0), size, sigma);
}

kernel void blur_columns(global const float *in, global float *out, int size, float sigma) {
    out[pixel_at(get_global_id(0), get_global_id(1), size)] = blur(in, (int2)(0, 1), size, sigma);
}

kernel void sobel(global const float *in, global float *slope, int size) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 gradient = 0;
    for (int k = -1; k <= 1; k++) {
        float weight = k == 0 ? 2 : 1;
        gradient.x += weight * (in[pixel_at(x + 1, y + k, size)] - in[pixel_at(x - 1, y + k, size)]);
        gradient.y += weight * (in[pixel_at(x + k, y + 1, size)] - in[pixel_at(x + k, y - 1, size)]);
    }
    slope[pixel_at(x, y, size)] = length(gradient);
}

kernel void threshold(global const float *slope, global uchar4 *edges, int size, float level) {
    int i = pixel_at(get_global_id(0), get_global_id(1), size);
    edges[i] = slope[i] > level ? (uchar4)(255) : (uchar4)(0);
}
