#version 430
// Glass: light is partly bent through the surface and partly mirrored, and the flatter the eye's
// ray comes in, the more is mirrored (Fresnel). Only the near surface bends it here.

in vec3 vVertPos;
in vec3 vNormal;

layout (binding = 0) uniform samplerCube sky;
uniform mat4 v_matrix = mat4(1.0);

uniform float refractiveIndex = 1.5;       // 1..2.5 (water 1.33, glass 1.5, diamond 2.42)
uniform vec3 tint = vec3(0.85, 1.0, 0.95); // colour

out vec4 fragColor;

void main()
{
    mat3 viewToWorld = transpose(mat3(v_matrix));
    vec3 incoming = viewToWorld * normalize(vVertPos);
    vec3 outward = viewToWorld * normalize(vNormal);
    outward = faceforward(outward, incoming, outward);

    vec3 through = texture(sky, refract(incoming, outward, 1.0 / refractiveIndex)).rgb;
    vec3 mirrored = texture(sky, reflect(incoming, outward)).rgb;

    // Schlick's curve runs from the share mirrored head-on up to all of it at the rim.
    float headOn = (refractiveIndex - 1.0) / (refractiveIndex + 1.0);
    float slant = clamp(1.0 + dot(incoming, outward), 0.0, 1.0);
    float fresnel = mix(headOn * headOn, 1.0, pow(slant, 5.0));

    fragColor = vec4(mix(through * tint, mirrored, fresnel), 1.0);
}
