// A chrome ring in a sky. The tests edit each indented line that comes before main(), one at a time.
#include "helpers.h"

GLuint skyProgram, ringProgram, sky, vertexArray, buffers[4];
GLint cameraAt, lensAt, poseAt, normalsAt;
Matrix camera, lens, pose, normalMatrix;
Mesh ring;
std::vector<float> box;
float angle;

void prepare() {
    skyProgram = buildProgram("sky.vert", "sky.frag");
    ringProgram = buildProgram("ring.vert", "ring.frag");
    sky = loadSky("faces");
    glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
    lens = perspective(1.0472f, 1.25f, 0.1f, 1000.0f);
    camera = translation(0.0f, 0.0f, -5.0f);

    box = makeBox();
    ring = makeRing(0.8f, 0.4f, 48);
    glGenVertexArrays(1, &vertexArray);
    glBindVertexArray(vertexArray);
    glGenBuffers(4, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, box.size() * sizeof(float), box.data(), GL_STATIC_DRAW);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ARRAY_BUFFER, ring.positions.size() * sizeof(float), ring.positions.data(), GL_STATIC_DRAW);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[2]);
    glBufferData(GL_ARRAY_BUFFER, ring.normals.size() * sizeof(float), ring.normals.data(), GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[3]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, ring.indices.size() * sizeof(int), ring.indices.data(), GL_STATIC_DRAW);
    glEnable(GL_CULL_FACE);
    glFrontFace(GL_CCW);
}

void drawSky() {
    glUseProgram(skyProgram);
    cameraAt = glGetUniformLocation(skyProgram, "view");
    lensAt = glGetUniformLocation(skyProgram, "projection");
    glUniformMatrix4fv(cameraAt, 1, GL_FALSE, camera.cells);
    glUniformMatrix4fv(lensAt, 1, GL_FALSE, lens.cells);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
    glEnableVertexAttribArray(0);
    glDisable(GL_DEPTH_TEST);
    glDrawArrays(GL_TRIANGLES, 0, 36);
}

void drawRing() {
    angle += 0.01f;
    pose = camera * rotationAboutX(angle);
    normalMatrix = inverseTranspose(pose);
    glUseProgram(ringProgram);
    poseAt = glGetUniformLocation(ringProgram, "modelView");
    lensAt = glGetUniformLocation(ringProgram, "projection");
    normalsAt = glGetUniformLocation(ringProgram, "normalMatrix");
    glUniformMatrix4fv(poseAt, 1, GL_FALSE, pose.cells);
    glUniformMatrix4fv(lensAt, 1, GL_FALSE, lens.cells);
    glUniformMatrix4fv(normalsAt, 1, GL_FALSE, normalMatrix.cells);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[1]);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[2]);
    glVertexAttribPointer(1, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
    glEnableVertexAttribArray(1);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_LESS);
    glDrawElements(GL_TRIANGLES, 13824, GL_UNSIGNED_INT, nullptr);
}

void drawFrame() {
    glClear(GL_COLOR_BUFFER_BIT);
    glClear(GL_DEPTH_BUFFER_BIT);
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_CUBE_MAP, sky);
    drawSky();
    drawRing();
}

int main() {
    if (!glfwInit()) return 1;
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    GLFWwindow* window = glfwCreateWindow(200, 160, "ring", nullptr, nullptr);
    glfwMakeContextCurrent(window);
    if (glewInit() != GLEW_OK) return 1;
    prepare();
    while (!glfwWindowShouldClose(window)) {
        drawFrame();
        glfwSwapBuffers(window);
        glfwPollEvents();
    }
}
