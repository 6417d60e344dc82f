// Bodies that attract each other. A body is its position and, in w, its mass.

kernel void accelerate(global const float4 *bodies, global float4 *velocities, int count, float step) {
    int i = get_global_id(0);
    float3 here = bodies[i].xyz, pull = 0;
    for (int j = 0; j < count; j++) {
        float3 towards = bodies[j].xyz - here;
        float nearness = rsqrt(dot(towards, towards) + 0.01f);
        pull += towards * (bodies[j].w * nearness * nearness * nearness);
    }
    velocities[i].xyz += pull * step;
}

kernel void move(global float4 *bodies, global const float4 *velocities, float step) {
    int i = get_global_id(0);
    bodies[i].xyz += velocities[i].xyz * step;
}
