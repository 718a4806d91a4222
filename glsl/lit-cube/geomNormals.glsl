#version 430
// With showNormals: one line from the middle of each triangle's longest side. For the two halves
// of a cube's face, that is the middle of the face.

layout (triangles) in;
layout (line_strip, max_vertices = 2) out;

in vec3 modelPosition[];
in vec3 worldNormal[];

uniform mat4 u_ViewProjMatrix;

void main()
{
    // Each side's length, listed by the corner that is opposite it.
    vec3 sides = vec3(distance(modelPosition[1], modelPosition[2]),
                      distance(modelPosition[2], modelPosition[0]),
                      distance(modelPosition[0], modelPosition[1]));
    float longest = max(sides.x, max(sides.y, sides.z));

    // Weights pick the longest side's ends. Mesa 25's software renderer draws no line if they
    // are picked by a computed index.
    vec3 w = sides.z == longest ? vec3(0.5, 0.5, 0.0) : sides.x == longest ? vec3(0.0, 0.5, 0.5) : vec3(0.5, 0.0, 0.5);
    vec3 direction = w.x * worldNormal[0] + w.y * worldNormal[1] + w.z * worldNormal[2];
    if (length(direction) == 0.0)
        return;

    vec4 root = w.x * gl_in[0].gl_Position + w.y * gl_in[1].gl_Position + w.z * gl_in[2].gl_Position;
    gl_Position = u_ViewProjMatrix * root;
    EmitVertex();
    // Small triangles get short lines, or a fine model would vanish under them.
    gl_Position = u_ViewProjMatrix * (root + vec4(normalize(direction) * min(longest, 1.0), 0.0));
    EmitVertex();
}
