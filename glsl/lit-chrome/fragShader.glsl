#version 430
// Lit chrome: chapter 7's light on a mirror. envmap supplies that chapter's light and its gold, under its names.

in vec3 vVertPos;
in vec3 vNormal;

struct PositionalLight { vec4 ambient; vec4 diffuse; vec4 specular; vec3 position; };  // in view space
struct Material { vec4 ambient; vec4 diffuse; vec4 specular; float shininess; };

uniform float mirror = 0.45;  // 0..1
uniform vec4 globalAmbient;
uniform PositionalLight light;
uniform Material material;

layout (binding = 0) uniform samplerCube sky;
uniform mat4 v_matrix = mat4(1.0);

out vec4 fragColor;

void main()
{
    vec3 normal = normalize(vNormal);
    vec3 toEye = normalize(-vVertPos);
    vec3 toLight = normalize(light.position - vVertPos);

    float squareness = max(dot(normal, toLight), 0.0);
    vec4 matte = material.ambient * (globalAmbient + light.ambient) + material.diffuse * light.diffuse * squareness;

    // One reflection vector serves twice: it finds the sky, and the highlight is where it finds the lamp.
    vec3 reflection = reflect(-toEye, normal);
    vec4 mirrored = texture(sky, transpose(mat3(v_matrix)) * reflection);
    float glint = pow(max(dot(reflection, toLight), 0.0), material.shininess);

    fragColor = vec4((mix(matte, mirrored, mirror) + material.specular * light.specular * glint).rgb, 1.0);
}
