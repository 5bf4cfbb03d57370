"""The papers' equations, one sentence and one word at a time, in NumPy.

Each function takes the weights by name, and returns every step's log-probabilities and attention.
"""

import numpy as np

UNKNOWN, START = 1, 2


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


def lstm(gates, m):
    i, f, g, o = np.split(gates, 4)
    m = sigmoid(f) * m + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(m), m


def one_way(w, module, layer, inputs, h=None, m=None):
    W, U = w[f"{module}.weight_ih_{layer}"], w[f"{module}.weight_hh_{layer}"]
    b = w[f"{module}.bias_ih_{layer}"] + w[f"{module}.bias_hh_{layer}"]
    if h is None:
        h = m = np.zeros(U.shape[1])
    states = []
    for x in inputs:
        h, m = lstm(W @ x + U @ h + b, m)
        states.append(h)
    return states, h, m


def both_ways(w, module, layer, inputs):
    forward, h, m = one_way(w, module, layer, inputs)
    back, back_h, back_m = one_way(w, module, f"{layer}_reverse", inputs[::-1])
    states = [np.concatenate(pair) for pair in zip(forward, back[::-1], strict=True)]
    return states, np.concatenate([h, back_h]), np.concatenate([m, back_m])


def maxout(t):
    return np.array([max(t[2 * k], t[2 * k + 1]) for k in range(len(t) // 2)])


def torch_gru(w, unit, e, h):
    """As PyTorch's manual prints it."""
    x_r, x_z, x_n = np.split(w[f"{unit}.weight_ih_l0"] @ e + w[f"{unit}.bias_ih_l0"], 3)
    h_r, h_z, h_n = np.split(w[f"{unit}.weight_hh_l0"] @ h + w[f"{unit}.bias_hh_l0"], 3)
    r, z = sigmoid(x_r + h_r), sigmoid(x_z + h_z)
    return (1 - z) * np.tanh(x_n + r * h_n) + z * h


def cho(w, source, target, settings):
    """Cho 2014, appendix A."""

    def parts(unit, e):
        inputs = np.split(w[f"{unit}.input.weight"] @ e + w[f"{unit}.input.bias"], 3)
        return *inputs, *np.split(w[f"{unit}.gates.weight"], 2), w[f"{unit}.candidate.weight"]

    h = g = np.zeros(settings.hidden)
    Cz_c = Cr_c = C_c = Oc_c = 0
    if settings.encoder:
        for e in w["source_embedding.weight"][source]:
            if settings.encoder_cell == "torch":
                h = torch_gru(w, "encoder", e, h)
                continue
            Wz_e, Wr_e, W_e, U_z, U_r, U = parts("encoder", e)
            r, z = sigmoid(Wr_e + U_r @ h), sigmoid(Wz_e + U_z @ h)
            h = z * h + (1 - z) * np.tanh(W_e + U @ (r * h))
        c = np.tanh(w["summary.weight"] @ h + w["summary.bias"])
        g = np.tanh(w["first_state.weight"] @ c + w["first_state.bias"])
        Cz_c, Cr_c, C_c = (C @ c for C in np.split(w["decoder_context.weight"], 3))
        Oc_c = w["readout_context.weight"] @ c

    steps, (O_h, O_y) = [], np.split(w["readout.weight"], [settings.hidden], axis=1)
    for e in [np.zeros(settings.embedding), *w["target_embedding.weight"][target[:-1]]]:
        Wz_e, Wr_e, W_e, U_z, U_r, U = parts("decoder", e)
        r, z = sigmoid(Wr_e + U_r @ g + Cr_c), sigmoid(Wz_e + U_z @ g + Cz_c)
        g = z * g + (1 - z) * np.tanh(W_e + r * (U @ g + C_c))
        s = maxout(O_h @ g + O_y @ e + Oc_c + w["readout.bias"])
        G = w["output.weight"] @ w["narrow.weight"]
        steps.append((np.log(softmax(G @ s + w["output.bias"])), None))
    return steps


def sutskever(w, source, target, settings):
    """Sutskever 2014, section 2. `source` closes with the end symbol."""
    order = [*source[:-1][::-1], source[-1]] if settings.reverse_source else source
    a = w["source_embedding.weight"][order]
    b = w["target_embedding.weight"][[START, *target[:-1]]]
    for layer in range(settings.layers):
        a, h, m = one_way(w, f"encoder.layers.{layer}", "l0", a)
        b, _, _ = one_way(w, f"decoder.{layer}", "l0", b, h, m)
    return [(np.log(softmax(w["output.weight"] @ h + w["output.bias"])), None) for h in b]


def bahdanau(w, source, target, settings):
    """Bahdanau 2015, appendix A."""

    def gated(unit, e, h, c=None):
        if c is None and settings.encoder_cell == "torch":
            return torch_gru(w, unit, e, h)
        W_z, W_r, W = np.split(w[f"{unit}.input.weight"], 3)
        b_z, b_r, b = np.split(w[f"{unit}.input.bias"], 3)
        U_z, U_r = np.split(w[f"{unit}.gates.weight"], 2)
        U = w[f"{unit}.candidate.weight"]
        if c is not None:
            C_z, C_r, C = np.split(w["decoder_context.weight"], 3)
            b_z, b_r, b = b_z + C_z @ c, b_r + C_r @ c, b + C @ c
        z = sigmoid(W_z @ e + U_z @ h + b_z)
        r = sigmoid(W_r @ e + U_r @ h + b_r)
        return (1 - z) * h + z * np.tanh(W @ e + U @ (r * h) + b)

    def read(unit, words):
        states = [np.zeros(len(w["first_state.bias"]))]
        for x in words:
            states.append(gated(unit, w["source_embedding.weight"][x], states[-1]))
        return states[1:]

    forward = read("forward_encoder", source)
    first = c = forward[-1]
    if settings.attention:
        backward = read("backward_encoder", source[::-1])[::-1]
        first, h = backward[0], [np.concatenate(x) for x in zip(forward, backward, strict=True)]
    s = np.tanh(w["first_state.weight"] @ first + w["first_state.bias"])
    E = w["target_embedding.weight"]
    U_o, V_o, C_o = np.split(w["readout.weight"], [len(s), len(s) + E.shape[1]], axis=1)

    steps, alpha = [], None
    for previous, y in zip([START, *target], target, strict=False):
        if settings.attention:
            sums = [w["query.weight"] @ s + w["key.weight"] @ h_j + w["key.bias"] for h_j in h]
            alpha = softmax(np.array([w["energy"] @ np.tanh(one) for one in sums]))
            c = sum(a * h_j for a, h_j in zip(alpha, h, strict=True))
        if settings.step_order == "paper":
            s = gated("decoder", E[previous], s, c)
        t = maxout(U_o @ s + V_o @ E[previous] + C_o @ c + w["readout.bias"])
        steps.append((np.log(softmax(w["output.weight"] @ t + w["output.bias"])), alpha))
        if settings.step_order == "groundhog":
            s = gated("decoder", E[y], s, c)
    return steps


def luong(w, source, target, layers, attention, bidirectional):
    """Luong 2015: global attention, with input feeding."""

    states, hs, ms = [w["source_embedding.weight"][x] for x in source], [], []
    for layer in range(layers):
        states, h, m = (both_ways if bidirectional else one_way)(
            w, f"encoder.layers.{layer}", "l0", states
        )
        hs, ms = [*hs, h], [*ms, m]

    def score(h_t, h_s):
        if attention == "dot":
            return h_t @ h_s
        if attention == "general":
            return h_t @ w["key.weight"] @ h_s
        W_a = np.concatenate([w["query.weight"], w["key.weight"]], axis=1)
        return w["energy"] @ np.tanh(W_a @ np.concatenate([h_t, h_s]) + w["query.bias"])

    steps, attentional = [], np.zeros(len(hs[0]))
    for previous in [START, *target[:-1]]:
        x = np.concatenate([w["target_embedding.weight"][previous], attentional])
        for layer in range(layers):
            W, U = np.split(w[f"decoder.{layer}.weight"], 2, axis=1)
            W = W if layer else np.concatenate([w["word_gates.weight"], W], axis=1)
            gates = W @ x + U @ hs[layer] + w[f"decoder.{layer}.bias"]
            hs[layer], ms[layer] = lstm(gates, ms[layer])
            x = hs[layer]
        alpha = softmax(np.array([score(x, h_s) for h_s in states]))
        c = sum(a * h_s for a, h_s in zip(alpha, states, strict=True))
        attentional = np.tanh(w["combine.weight"] @ np.concatenate([c, x]) + w["combine.bias"])
        steps.append((np.log(softmax(w["output.weight"] @ attentional + w["output.bias"])), alpha))
    return steps


def zhao(w, source, copy_ids, tags, target, settings):
    """Zhao 2018. Each step's log-probabilities are a dict, over the row's extended vocabulary."""
    E, V = w["embedding.weight"], len(w["output.bias"])
    u = [E[x] for x in source]
    if settings.answer_tags:
        u = [
            np.concatenate([e, w["tag_embedding.weight"][m]]) for e, m in zip(u, tags, strict=True)
        ]
    hs, ms = [], []
    for layer in range(settings.layers):
        u, h, m = both_ways(w, f"encoder.layers.{layer}", "l0", u)
        hs, ms = [*hs, h], [*ms, m]

    U = np.array(u).T
    if settings.self_attention:
        W_f, W_g = np.split(w["fuse.weight"], 2)
        for t, u_t in enumerate(U.T):
            s = U @ softmax(U.T @ w["match.weight"] @ u_t)
            f, g = np.tanh(W_f @ np.concatenate([u_t, s])), sigmoid(W_g @ np.concatenate([u_t, s]))
            u[t] = g * f + (1 - g) * u_t
        U = np.array(u).T

    steps = []
    for y in [START, *target[:-1]]:
        if y >= V:
            y = source[copy_ids.index(y)] if settings.copy != "none" else UNKNOWN
        d, alpha, copy = E[y], None, {}
        for layer in range(settings.layers):
            (d,), hs[layer], ms[layer] = one_way(
                w, f"decoder.{layer}", "l0", [d], hs[layer], ms[layer]
            )
        if settings.attention:
            r = U.T @ w["query.weight"] @ d
            alpha = softmax(r)
            d = np.tanh(w["combine.weight"] @ np.concatenate([d, U @ alpha]))
        if settings.copy in ("sum", "maxout"):
            join = max if settings.copy == "maxout" else sum
            copy = {x: join(r[k] for k, x_k in enumerate(copy_ids) if x_k == x) for x in copy_ids}
        q = softmax(np.concatenate([w["output.weight"] @ d + w["output.bias"], [*copy.values()]]))
        p = dict(enumerate(q[:V]))
        for x, q_copy in zip(copy, q[V:], strict=True):
            p[x] = p.get(x, 0) + q_copy
        if settings.copy == "gate":  # See 2017, eq. 9
            (g,) = sigmoid(w["gate.weight"] @ d + w["gate.bias"])
            p = {x: (1 - g) * p_x for x, p_x in p.items()}
            for x, alpha_k in zip(copy_ids, alpha, strict=True):
                p[x] = p.get(x, 0) + g * alpha_k
        steps.append(({x: np.log(p_x) for x, p_x in p.items()}, alpha))
    return steps


def rush(w, source, target, settings):
    """Rush 2015, section 3."""
    C, Q = settings.context, settings.half_width

    def around(x, j):
        return [x[q] if 0 <= q < len(x) else 0 * x[0] for q in range(j - Q, j + Q + 1)]

    def enc(y_c):
        x = [w["source_embedding.weight"][word] for word in source]
        if settings.encoder == "bag":
            return sum(x) / len(x), None
        if settings.encoder == "conv":
            for layer in range(settings.layers):
                b = [
                    w[f"filters.{layer}.weight"] @ np.concatenate(around(x, j))
                    for j in range(len(x))
                ]
                x = [np.tanh(np.max(b[j : j + 2], axis=0)) for j in range(0, len(b), 2)]
            return np.max(x, axis=0), None
        y = np.concatenate([w["context_embedding.weight"][word] for word in y_c])
        p = softmax(np.array([x_j @ w["query.weight"] @ y for x_j in x]))
        return sum(p_j * sum(around(x, j)) / Q for j, p_j in enumerate(p)), p

    steps = []
    for i in range(len(target)):
        y_c = ([START] * C + target[:i])[-C:]
        y = np.concatenate([w["target_embedding.weight"][word] for word in y_c])
        h = np.tanh(w["hidden.weight"] @ y)
        V, W = np.split(w["output.weight"], [len(h)], axis=1)
        encoded, p = (np.zeros(0), None) if settings.encoder == "none" else enc(y_c)
        steps.append((np.log(softmax(V @ h + W @ encoded + w["output.bias"])), p))
    return steps


def chopra(w, source, target, settings):
    """Chopra 2016, section 3."""
    x, Q = [w["source_embedding.weight"][word] for word in source], settings.half_width
    a = [
        x_j + w["position_embedding.weight"][min(j, settings.positions - 1)]
        for j, x_j in enumerate(x)
    ]
    dummies = [w["source_embedding.weight"][0]] * Q
    a = dummies + a + dummies
    z = [w["convolution.weight"] @ np.concatenate(a[j : j + 2 * Q + 1]) for j in range(len(x))]
    W1, (W2, W3) = w["word_gates.weight"], np.split(w["state_gates.weight"], 2, axis=1)
    W4, W5 = np.split(w["output.weight"], 2, axis=1)

    steps, h, m = [], np.zeros(settings.hidden), np.zeros(settings.hidden)
    for previous in [START, *target[:-1]]:
        alpha = softmax(np.array([z_j @ h for z_j in z]))
        c = sum(alpha_j * x_j for alpha_j, x_j in zip(alpha, x, strict=True))
        total = W1 @ w["target_embedding.weight"][previous] + W2 @ h + W3 @ c
        if settings.cell == "elman":
            h = sigmoid(total)
        elif settings.cell == "lstm-tanh":
            h, m = lstm(total, m)
        else:
            i, f, g, o = np.split(total, 4)
            m = sigmoid(f) * m + sigmoid(i) * np.tanh(g)
            h = sigmoid(o) * m
        steps.append((np.log(softmax(W4 @ h + W5 @ c + w["output.bias"])), alpha))
    return steps


def transformer(w, source, target, settings):
    """Vaswani 2017, section 3. Each step reads its whole prefix again."""
    d, h, N = settings.hidden, settings.heads, settings.layers
    E_target, E_source = w["target_embedding.weight"], w.get("source_embedding.weight", [])
    if settings.share_embedding:
        E_source = [*E_target, *E_source]

    def embed(E, words):
        def PE(pos, k):
            return (np.cos if k % 2 else np.sin)(pos / 10000 ** (2 * (k // 2) / d))

        return [E[x] * np.sqrt(d) + [PE(pos, k) for k in range(d)] for pos, x in enumerate(words)]

    def norm(name, xs):
        gain, bias = w[f"{name}.weight"], w[f"{name}.bias"]
        return [gain * (x - x.mean()) / np.sqrt(x.var() + 1e-5) + bias for x in xs]

    def sublayer(name, xs, function):
        if settings.norm == "pre":
            return np.add(xs, function(name, norm(f"{name}.norm", xs)))
        return norm(f"{name}.norm", np.add(xs, function(name, xs)))

    def multi_head(x, others, W_Q, W_K, W_V, W_O):
        heads, alphas = [], []
        for Q, K, V in zip(*(np.split(W, h) for W in (W_Q, W_K, W_V)), strict=True):
            alphas.append(softmax(np.array([(Q @ x) @ (K @ y) for y in others]) / np.sqrt(d / h)))
            heads.append(sum(a * (V @ y) for a, y in zip(alphas[-1], others, strict=True)))
        return W_O @ np.concatenate(heads), np.mean(alphas, axis=0)

    def self_attention(name, xs):
        W = *np.split(w[f"{name}.project.weight"], 3), w[f"{name}.combine.weight"]
        is_masked = name.startswith("decoder")
        return [multi_head(x, xs[: i + 1] if is_masked else xs, *W)[0] for i, x in enumerate(xs)]

    def source_attention(name, xs):
        W_K, W_V = np.split(w[f"source_keys_values.{name.split('.')[1]}.weight"], 2)
        W = w[f"{name}.query.weight"], W_K, W_V, w[f"{name}.combine.weight"]
        outputs, alphas = zip(*(multi_head(x, z, *W) for x in xs), strict=True)
        alpha_by_layer.append(alphas[-1])
        return outputs

    def FFN(name, xs):
        W_1, b_1 = w[f"{name}.widen.weight"], w[f"{name}.widen.bias"]
        W_2, b_2 = w[f"{name}.narrow.weight"], w[f"{name}.narrow.bias"]
        return [W_2 @ np.maximum(0, W_1 @ x + b_1) + b_2 for x in xs]

    z = embed(E_source, source)
    for n in range(N):
        z = sublayer(f"encoder.{n}.attention", z, self_attention)
        z = sublayer(f"encoder.{n}.feed_forward", z, FFN)
    z = norm("encoder_norm", z) if settings.norm == "pre" else z

    steps = []
    for i in range(len(target)):
        y, alpha_by_layer = embed(E_target, [START, *target[:i]]), []
        for n in range(N):
            y = sublayer(f"decoder.{n}.attention", y, self_attention)
            y = sublayer(f"decoder.{n}.source_attention", y, source_attention)
            y = sublayer(f"decoder.{n}.feed_forward", y, FFN)
        y = norm("decoder_norm", y) if settings.norm == "pre" else y
        steps.append((np.log(softmax(E_target @ y[-1] + w["output.bias"])), alpha_by_layer[-2:][0]))
    return steps


def multihop(w, source, target, settings):
    """As docs/models.md gives it."""
    d, heads = settings.hidden, settings.heads

    def norm(name, x):
        return w[f"{name}.weight"] * (x - x.mean()) / np.sqrt(x.var() + 1e-5) + w[f"{name}.bias"]

    E = w["target_embedding.weight"]
    states = xs = [w["source_embedding.weight"][x] * np.sqrt(d) for x in source]
    tops = ys = [E[y] * np.sqrt(d) for y in [START, *target[:-1]]]
    for n in range(settings.layers):
        states, h, m = both_ways(w, f"encoder.layers.{n}", "l0", states)
        tops, _, _ = one_way(w, f"decoder.{n}", "l0", tops, h, m)
    zs = [norm("source_norm", state + x) for state, x in zip(states, xs, strict=True)]

    def hop(name, s, biases):
        W = w[f"{name}.query.weight"], *np.split(w["keys_values.weight"], 2)
        q, contexts, alphas = norm(f"{name}.norm", s), [], []
        for Q, K, V, bias in zip(*(np.split(part, heads) for part in W), biases, strict=True):
            energy = np.array([(Q @ q) @ (K @ z) for z in zs]) / (2 * np.sqrt(d / heads))
            alphas.append(softmax(energy + bias))
            contexts.append(sum(a * (V @ z) for a, z in zip(alphas[-1], zs, strict=True)))
        return s + w[f"{name}.combine.weight"] @ np.concatenate(contexts), np.array(alphas)

    def at(alphas, j):
        return alphas[:, j] if 0 <= j < len(zs) else np.zeros(heads)

    steps, covered = [], 0
    for s in np.add(tops, ys):
        s, first = hop("first", s, np.zeros(heads))
        covered = covered + first
        clues = [
            [*at(first, j), *at(first, j - 1), *at(first, j + 1), *np.minimum(covered[:, j], 1.5)]
            for j in range(len(zs))
        ]
        s, second = hop("second", s, 8 * w["guide"] @ np.transpose(clues))
        inner = w["feed_forward.1.weight"] @ norm("feed_forward.0", s) + w["feed_forward.1.bias"]
        s = s + w["feed_forward.3.weight"] @ np.maximum(inner, 0) + w["feed_forward.3.bias"]
        logits = E @ norm("output_norm", s) + w["output.bias"]
        steps.append((np.log(softmax(logits)), second.mean(0)))
    return steps
