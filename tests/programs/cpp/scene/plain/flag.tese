#version 430
layout (quads, equal_spacing, ccw) in;
uniform mat4 modelView;
uniform mat4 projection;
uniform float phase;
out vec3 paint;

void main() {
    vec4 bottom = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x);
    vec4 top = mix(gl_in[2].gl_Position, gl_in[3].gl_Position, gl_TessCoord.x);
    vec4 point = mix(bottom, top, gl_TessCoord.y);
    point.y += 0.25 * sin(9.0 * gl_TessCoord.x + phase);
    paint = vec3(gl_TessCoord.x, 0.8, gl_TessCoord.y);
    gl_Position = projection * modelView * point;
}
