// Overlapping triangles in perspective, each wholly within the frame.
void main() {
    uint vertex = uint(gl_VertexID);
    vec4 place = uintBitsToFloat((hash(vertex) & 0x80ffffffu) + 0x3e800000u);
    gl_Position = vec4(place.xy, 0.0, abs(place.w) + 0.75);
    v = random(vertex + 64u);
    f = random(vertex / 3u + 128u);
}
