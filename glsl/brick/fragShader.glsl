#version 430
// Brick with chrome, part 2: one texture is looked up by place, the other by direction, and the two are blended.

in vec3 vVertPos;
in vec3 vNormal;
in vec2 tc;

layout (binding = 0) uniform samplerCube sky;
layout (binding = 1) uniform sampler2D brick;  // brick.png
uniform mat4 v_matrix = mat4(1.0);

uniform float brickShare = 0.5;  // 0..1

out vec4 fragColor;

void main()
{
    vec3 toSky = transpose(mat3(v_matrix)) * reflect(normalize(vVertPos), normalize(vNormal));
    fragColor = mix(texture(sky, toSky), texture(brick, tc), brickShare);
}
