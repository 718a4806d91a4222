#version 430
// Dispersion: glass bends blue light more than red, so each colour comes from its own piece of sky.

in vec3 vVertPos;
in vec3 vNormal;

layout (binding = 0) uniform samplerCube sky;
uniform mat4 v_matrix = mat4(1.0);

uniform float refractiveIndex = 1.4;  // 1.2..2.5
uniform float spread = 0.08;          // 0..0.2 (real glass is near 0.01)

out vec4 fragColor;

vec3 skyThrough(float index)
{
    vec3 outward = faceforward(normalize(vNormal), vVertPos, vNormal);
    vec3 bent = refract(normalize(vVertPos), outward, 1.0 / index);
    return texture(sky, transpose(mat3(v_matrix)) * bent).rgb;
}

void main()
{
    fragColor = vec4(skyThrough(refractiveIndex - spread).r,
                     skyThrough(refractiveIndex).g,
                     skyThrough(refractiveIndex + spread).b,
                     1.0);
}
