#version 460
#extension GL_EXT_ray_query : require
layout(set = 0, binding = 0) uniform accelerationStructureEXT scene;
layout(set = 0, binding = 1) buffer Rays { vec3 origin; float distances[2]; };
void main() {
    rayQueryEXT ahead;
    rayQueryInitializeEXT(ahead, scene, 0u, 255u, origin, 0.0, vec3(0, 0, 1), 100.0);
    rayQueryProceedEXT(ahead);
    distances[0] = rayQueryGetIntersectionTEXT(ahead, true);
    rayQueryEXT aside;
    rayQueryInitializeEXT(aside, scene, 0u, 255u, origin, 0.0, vec3(1, 0, 0), 100.0);
    rayQueryProceedEXT(aside);
    distances[1] = rayQueryGetIntersectionTEXT(aside, true);
    rayQueryEXT unread;
    rayQueryInitializeEXT(unread, scene, 0u, 255u, origin, 0.0, vec3(0, 1, 0), 100.0);
    rayQueryProceedEXT(unread);
}
