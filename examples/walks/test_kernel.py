from kernel import make_inputs, online, plain

import assay


def test_softmax():
    sizes = {"n": range(1, 65), "d": range(1, 1025)}
    assay.check(online, reference=plain, inputs=make_inputs, sizes=sizes)
