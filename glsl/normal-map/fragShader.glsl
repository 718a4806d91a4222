#version 430
// A normal map, part 2: the surface stays smooth, but each texel tips its normal, and so bends the reflection.

in vec3 vVertPos;
in vec3 vNormal;
in vec3 vTangent;
in vec2 tc;

layout (binding = 0) uniform samplerCube sky;
layout (binding = 1) uniform sampler2D normalMap;  // bumps.png
uniform mat4 v_matrix = mat4(1.0);

uniform float depth = 0.6;  // 0..2

out vec4 fragColor;

void main()
{
    // The map's x, y and z run along s, along t, and out of the surface.
    vec3 outward = normalize(vNormal);
    vec3 alongS = normalize(vTangent - outward * dot(vTangent, outward));
    vec3 alongT = cross(outward, alongS);

    // A texel holds 0 to 1, and a direction -1 to 1.
    vec3 tipped = (texture(normalMap, tc).xyz * 2.0 - 1.0) * vec3(depth, depth, 1.0);
    vec3 normal = normalize(mat3(alongS, alongT, outward) * tipped);

    fragColor = texture(sky, transpose(mat3(v_matrix)) * reflect(normalize(vVertPos), normal));
}
