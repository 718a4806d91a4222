#version 430
// The torus, once for each pixel: reflect the view vector about the normal, and look that way into the sky.
// Edit and save; the window follows. Add `uniform float k = 0.5; // 0..1` to get a slider.

in vec3 vVertPos;  // view space, where the eye is at the origin
in vec3 vNormal;   // view space; blending between vertices has shortened it

layout (binding = 0) uniform samplerCube sky;

out vec4 fragColor;

vec3 inSkyAxes(vec3 direction);

void main()
{
    vec3 view = normalize(-vVertPos);  // from the surface to the eye
    vec3 normal = normalize(vNormal);
    vec3 reflection = reflect(-view, normal);  // reflect() wants the ray that comes in

    fragColor = texture(sky, inSkyAxes(reflection));
}

// The book's camera never turns, so its shader needs nothing below, and here it changes nothing.
// When you orbit, envmap sends v_matrix, and this undoes the turn: a rotation's inverse is its transpose.
uniform mat4 v_matrix = mat4(1.0);

vec3 inSkyAxes(vec3 direction)
{
    return transpose(mat3(v_matrix)) * direction;
}
