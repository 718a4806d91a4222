#version 430 core

layout(std140, binding = 1) uniform Camera {
    mat4 uView;
    mat4 uProj;
    mat4 uSunViewProj;
    vec4 uSunPosition;
};
uniform mat4 uModel;
uniform float uTime;

layout(quads) in;

in vec2 tcCorner[];
out vec3 vColor;

void main()
{
    float u = gl_TessCoord.x, v = gl_TessCoord.y;
    vec2 p = mix(mix(tcCorner[0], tcCorner[2], v), mix(tcCorner[1], tcCorner[3], v), u);
    float wave = sin(uTime + u * 9.0) / 4.0;
    gl_Position = uProj * uView * uModel * vec4(p.x, p.y + wave, 0.0, 1.0);
    vColor = vec3(u, 0.8, v);
}
