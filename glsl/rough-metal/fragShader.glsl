#version 430
// Rough metal: a rough surface mirrors a whole patch of sky at once. Each mip level has already
// averaged patches twice as wide as the last, so roughness only has to choose the level.

in vec3 vVertPos;
in vec3 vNormal;

layout (binding = 0) uniform samplerCube sky;
uniform mat4 v_matrix = mat4(1.0);

uniform float roughness = 0.65;           // 0..1
uniform vec3 metal = vec3(1.0, 0.8, 0.4); // colour

out vec4 fragColor;

void main()
{
    vec3 toSky = transpose(mat3(v_matrix)) * reflect(normalize(vVertPos), normalize(vNormal));

    // Never go sharper than GL itself would, or the mirror sparkles.
    float lastLevel = float(findMSB(textureSize(sky, 0).x));  // a side of 2^n halves n times
    float level = max(roughness * lastLevel, textureQueryLod(sky, toSky).x);

    fragColor = vec4(textureLod(sky, toSky, level).rgb * metal, 1.0);
}
