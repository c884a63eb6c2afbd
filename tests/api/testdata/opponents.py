def first(obs, mask):
    assert obs.shape[0] * obs[0].size == 48
    return mask.argmax()


def cheats(obs, mask):
    return mask.argmin()


def forgetful(obs, mask):
    pass


def resigns(obs, mask):
    raise ValueError("I resign")
