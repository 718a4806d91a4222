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
    int from = 0;
    float longest = 0.0;
    for (int i = 0; i < 3; i++) {
        float side = distance(modelPosition[i], modelPosition[(i + 1) % 3]);
        if (side > longest) {
            longest = side;
            from = i;
        }
    }
    int to = (from + 1) % 3;
    vec3 direction = worldNormal[from] + worldNormal[to];
    if (length(direction) == 0.0)
        return;

    vec4 root = (gl_in[from].gl_Position + gl_in[to].gl_Position) / 2.0;
    gl_Position = u_ViewProjMatrix * root;
    EmitVertex();
    // Small triangles get short lines, or a fine model would vanish under them.
    gl_Position = u_ViewProjMatrix * (root + vec4(normalize(direction) * min(longest, 1.0), 0.0));
    EmitVertex();
}
