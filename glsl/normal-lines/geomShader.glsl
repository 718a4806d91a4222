#version 430
// Normals as lines, part 2: a geometry shader sees a whole triangle, and can emit more than it got.
// It emits only one kind of primitive, so each line is a thin ribbon that faces the eye.

layout (triangles) in;
layout (triangle_strip, max_vertices = 7) out;

in vec3 cornerNormal[];

uniform mat4 proj_matrix;
uniform float lineLength = 0.15;  // 0..0.5
uniform float lineWidth = 0.006;  // 0.001..0.03

out vec3 paint;

void emit(vec3 point, vec3 colour)
{
    gl_Position = proj_matrix * vec4(point, 1.0);
    paint = colour;
    EmitVertex();
}

void main()
{
    for (int i = 0; i < 3; i++)
        emit(gl_in[i].gl_Position.xyz, vec3(0.1 + 0.3 * abs(cornerNormal[i].z)));
    EndPrimitive();

    vec3 root = gl_in[0].gl_Position.xyz;
    vec3 tip = root + cornerNormal[0] * lineLength;
    vec3 aside = normalize(cross(cornerNormal[0], -root)) * lineWidth * 0.5;
    emit(root - aside, vec3(1.0, 0.3, 0.0));
    emit(root + aside, vec3(1.0, 0.3, 0.0));
    emit(tip - aside, vec3(1.0, 1.0, 0.3));
    emit(tip + aside, vec3(1.0, 1.0, 0.3));
    EndPrimitive();
}
