// It is 0, which no compiler can know.
uniform uint zero;
uniform highp sampler2D image;
uniform mediump sampler2D narrow_image;
uvec4 hash(uint key) {
    uvec4 x = uvec4(key * 4u + SEED) + uvec4(0u, 1u, 2u, 3u);
    x = (x ^ (x >> 16u)) * 0x45d9f3bu;
    x = (x ^ (x >> 16u)) * 0x45d9f3bu;
    return x ^ (x >> 16u);
}
// From 1/16 to 1 in magnitude, made without float arithmetic.
vec4 random(uint key) {
    return uintBitsToFloat((hash(key) & 0x81ffffffu) + 0x3d800000u + zero);
}
// In main:
uint key = (pixel.y * 256u + pixel.x) * 8u;
vec4 a = random(key), b = random(key + 1u), c = random(key + 2u), d = random(key + 3u);
ivec4 i = ivec4(hash(key + 4u)), j = ivec4(hash(key + 5u));
vec4 nan = uintBitsToFloat(uvec4(0x7fc00000u + zero)), none = uintBitsToFloat(uvec4(zero));
