#version 430
layout (binding = 0) uniform sampler2DShadow shadowMap;
layout (binding = 1) uniform sampler2D tiles;
layout (binding = 2) uniform sampler3D marble;
uniform vec3 light;
uniform int pattern;
uniform float opacity;
in vec3 viewPosition;
in vec3 viewNormal;
in vec2 tileAt;
in vec3 marbleAt;
in vec4 shadowAt;
out vec4 colour;

void main() {
    vec3 surface = vec3(0.2, 0.8, 0.9);
    if (pattern == 1) surface = texture(tiles, tileAt).rgb;
    if (pattern == 2) surface = texture(marble, marbleAt).rgb;
    vec3 toLight = normalize(light - viewPosition);
    float diffuse = max(dot(normalize(viewNormal), toLight), 0.0);
    float lit = textureProj(shadowMap, shadowAt);
    colour = vec4(surface * (0.3 + 0.7 * diffuse * lit), opacity);
}
