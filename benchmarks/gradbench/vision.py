"""The evals ba and ht."""

import math

import numpy as np

# ba: the nonzero blocks of the Jacobian of bundle adjustment, as [observation, 2, 11 + 3 + 1] and [observation]


def ba_inputs(n, m, p):
    r = np.random.default_rng(2)
    typical = np.array([-0.8, -1.1, -0.8, 35, 40, 54, 420, 6, -8, 0.09, 0.003])
    cameras = typical * r.uniform(0.95, 1.05, (n, 11))
    seen = np.stack([np.arange(p) % n, np.arange(p) % m], 1)
    return cameras, r.uniform(0, 8, (m, 3)), r.uniform(0.2, 1, p), r.uniform(0, 900, (p, 2)), seen


def ba_residual(xp, camera, point, weight, feature):
    """For one observation, or for any number of them along the first axis."""
    rotation, v = camera[..., :3], point - camera[..., 3:6]
    square = xp.sum(rotation**2, axis=-1, keepdims=True)
    angle = xp.sqrt(xp.where(square == 0, 1.0, square))
    axis, cos = rotation / angle, xp.cos(angle)
    turned = v * cos + xp.cross(axis, v) * xp.sin(angle) + axis * xp.sum(axis * v, axis=-1, keepdims=True) * (1 - cos)
    turned = xp.where(square == 0, v + xp.cross(rotation, v), turned)
    flat = turned[..., :2] / turned[..., 2:]
    r2 = xp.sum(flat**2, axis=-1, keepdims=True)
    image = flat * (1 + camera[..., 9:10] * r2 + camera[..., 10:11] * r2**2) * camera[..., 6:7] + camera[..., 7:9]
    return weight[..., None] * (image - feature)


def ba_vec(lib):
    xp = lib.xp

    def block(camera, point, weight, feature):
        dc, dx, dw = lib.jacobian(lambda *a: ba_residual(xp, *a, feature), (0, 1, 2))(camera, point, weight)
        return xp.concatenate([dc, dx, dw[:, None]], axis=1)

    def f(cameras, points, weights, features, seen):
        blocks = lib.vmap(block)(cameras[seen[:, 0]], points[seen[:, 1]], weights, features)
        return blocks, lib.vmap(lib.grad(lambda w: 1 - w * w))(weights)

    return f


def ba_residual_scalar(c, point, weight, feature):
    x, y, z = point[0] - c[3], point[1] - c[4], point[2] - c[5]
    square = c[0] * c[0] + c[1] * c[1] + c[2] * c[2]
    if square != 0:
        angle = math.sqrt(square)
        cos, sin = math.cos(angle), math.sin(angle)
        a, b, e = c[0] / angle, c[1] / angle, c[2] / angle
        along = (a * x + b * y + e * z) * (1 - cos)
        X = x * cos + (b * z - e * y) * sin + a * along
        Y = y * cos + (e * x - a * z) * sin + b * along
        Z = z * cos + (a * y - b * x) * sin + e * along
    else:
        X, Y, Z = x + c[1] * z - c[2] * y, y + c[2] * x - c[0] * z, z + c[0] * y - c[1] * x
    u, v = X / Z, Y / Z
    r2 = u * u + v * v
    scale = (1 + c[9] * r2 + c[10] * r2 * r2) * c[6]
    return weight * (u * scale + c[7] - feature[0]), weight * (v * scale + c[8] - feature[1])


def ba_loop(lib):
    def f(cameras, points, weights, features, seen):
        p = len(weights)
        blocks, regular = np.zeros((p, 2, 15)), np.zeros(p)
        for i in range(p):

            def residual(c, x, w, feature=features[i]):
                return ba_residual_scalar(c, x, w, feature)

            _, back = lib.vjp(residual, cameras[seen[i, 0]], points[seen[i, 1]], weights[i])
            for row, seed in enumerate([(1.0, 0.0), (0.0, 1.0)]):
                dc, dx, dw = back(seed)
                blocks[i, row, :11] = dc
                blocks[i, row, 11:14] = dx
                blocks[i, row, 14] = dw
            regular[i] = lib.grad(lambda w: 1 - w * w)(weights[i])
        return blocks, regular

    return f


# ht: the Jacobian of hand tracking, as [2 + 26, point, 3]. The two columns of barycentric coordinates are compressed.

PARENTS = [-1] + [0 if joint == 0 else 4 * finger + joint for finger in range(5) for joint in range(4)] + [0]
BONES = len(PARENTS)
BEND, SPREAD = np.zeros((BONES, 26)), np.zeros((BONES, 26))  # which parameter turns each bone about x, and about z
for _finger in range(5):
    _bone, _at = 2 + 4 * _finger, 6 + 4 * _finger
    BEND[_bone, _at] = SPREAD[_bone, _at + 1] = BEND[_bone + 1, _at + 2] = BEND[_bone + 2, _at + 3] = 1


def ht_inputs(vertices, points):
    r = np.random.default_rng(3)

    def rigid():
        m = np.tile(np.eye(4), (BONES, 1, 1))
        m[:, :3, :3], m[:, :3, 3] = np.linalg.qr(r.normal(size=(BONES, 3, 3)))[0], r.normal(size=(BONES, 3))
        return m

    rest = np.concatenate([r.normal(size=(vertices, 3)), np.ones((vertices, 1))], 1)
    weights = r.dirichlet(np.full(BONES, 0.5), vertices)
    triangles, matched = r.integers(vertices, size=(1084, 3)), r.integers(1084, size=points)
    model = rigid(), rigid(), rest, weights, triangles
    return r.normal(size=26), r.uniform(0, 0.5, (points, 2)), model, matched, r.normal(size=(points, 3))


def ht_pose(xp, theta, relatives, inverses):
    """Each bone's transform, and the rotation of the whole hand."""
    bend, spread = BEND @ theta, SPREAD @ theta
    cx, sx, cz, sz = xp.cos(bend), xp.sin(bend), xp.cos(spread), xp.sin(spread)
    o, i = xp.zeros(BONES), xp.ones(BONES)
    turn = xp.stack([cz, -sz * cx, sz * sx, o, sz, cz * cx, -cz * sx, o, o, sx, cx, o, o, o, o, i], 1).reshape(-1, 4, 4)
    local, absolute = relatives @ turn, []
    for bone, parent in enumerate(PARENTS):
        absolute.append(local[bone] if parent < 0 else absolute[parent] @ local[bone])
    angle = xp.sqrt(xp.sum(theta[:3] ** 2))
    x, y, z = theta[:3] / angle
    K = xp.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    rotation = np.eye(3) + xp.sin(angle) * K + (1 - xp.cos(angle)) * (K @ K)
    return xp.stack(absolute) @ inverses, xp.where(angle < 1e-4, np.eye(3), rotation)


def ht_residual_vec(lib):
    xp = lib.xp

    def f(theta, us, model, matched, points):
        relatives, inverses, rest, weights, triangles = model
        transforms, rotation = ht_pose(xp, theta, relatives, inverses)
        blended = (weights @ transforms[:, :3].reshape(BONES, 12)).reshape(-1, 3, 4)
        skin = xp.einsum("vij,vj->vi", blended, rest) @ rotation.T + theta[3:6]
        corners, u, v = skin[triangles[matched]], us[:, :1], us[:, 1:]
        return points - (u * corners[:, 0] + v * corners[:, 1] + (1 - u - v) * corners[:, 2])

    return f


def ht_residual_loop(theta, us, model, matched, points):
    relatives, inverses, rest, weights, triangles = model
    transforms, rotation = ht_pose(np, theta, relatives, inverses)
    skin, error = np.zeros((len(rest), 3)), np.zeros(points.shape)
    for v in range(len(rest)):
        for bone in range(BONES):
            for i in range(3):
                moved = 0.0
                for j in range(4):
                    moved += transforms[bone, i, j] * rest[v, j]
                skin[v, i] += weights[v, bone] * moved
    skin = skin @ rotation.T + theta[3:6]
    for n in range(len(points)):
        a, b, c = triangles[matched[n]]
        u, v = us[n]
        for i in range(3):
            error[n, i] = points[n, i] - (u * skin[a, i] + v * skin[b, i] + (1 - u - v) * skin[c, i])
    return error


def ht_jacobian(lib, residual):
    def f(theta, us, model, matched, points):
        def column(direction):
            tangents = direction[2:], direction[:2] * np.ones(us.shape)
            return lib.jvp(lambda t, u: residual(t, u, model, matched, points), (theta, us), tangents)[1]

        return lib.vmap(column)(np.eye(28))

    return f


HT = {"vec": ht_residual_vec, "loop": lambda lib: ht_residual_loop}
