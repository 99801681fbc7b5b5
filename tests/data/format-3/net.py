import torch

from pyramid_env import to_flat


class Net(torch.nn.Linear):
    def __init__(self, rules):
        super().__init__(175, 47)

    def forward(self, observations):
        outputs = super().forward(torch.tensor(to_flat(observations)) / 13)
        return outputs[:, :46], outputs[:, 46]
