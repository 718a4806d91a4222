#version 430 core

layout(std140, binding = 1) uniform Camera {
    mat4 uView;
    mat4 uProj;
    mat4 uSunViewProj;
    vec4 uSunPosition;
};
uniform int uMaterial;
uniform float uAlpha;
layout(binding = 0) uniform sampler3D uVolume;
layout(binding = 3) uniform sampler2D uImage;
layout(binding = 4) uniform sampler2DShadow uSunDepth;

in Fragment {
    vec3 local;
    vec3 world;
    vec3 normal;
    vec2 uv;
} fs;

layout(location = 0) out vec4 FragColor;

const float AMBIENT = 0.3;

vec3 albedo()
{
    switch (uMaterial) {
    case 0: return texture(uVolume, (fs.local + 1.0) / 2.0).rgb;
    case 2: return texture(uImage, fs.uv).rgb;
    default: return vec3(0.2, 0.8, 0.9);
    }
}

float visibility()
{
    vec4 clip = uSunViewProj * vec4(fs.world, 1.0);
    return texture(uSunDepth, clip.xyz / clip.w * 0.5 + 0.5);
}

void main()
{
    vec3 N = normalize(fs.normal);
    vec3 L = normalize(uSunPosition.xyz - fs.world);
    FragColor.rgb = albedo() * mix(AMBIENT, 1.0, clamp(dot(N, L), 0.0, 1.0) * visibility());
    FragColor.a = uAlpha;
}
