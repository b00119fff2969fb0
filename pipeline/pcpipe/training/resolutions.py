"""PCDNet's dynamic resolution selection."""

import torch
from torch import Tensor, nn


class ResolutionSchedule(nn.Module):
    """Draws each step's resolution, favouring those whose task loss is still changing."""

    probabilities: Tensor
    earlier_losses: Tensor

    def __init__(self, resolutions: tuple[int, ...]) -> None:
        super().__init__()
        self.resolutions = resolutions
        self.register_buffer("probabilities", torch.ones(len(resolutions)) / len(resolutions))
        self.register_buffer("earlier_losses", torch.full((len(resolutions),), torch.nan))

    def draw(self) -> int:
        return self.resolutions[int(torch.multinomial(self.probabilities, 1))]

    def record(self, losses: Tensor) -> None:
        """Take the loss at each resolution. Every second record updates the probabilities."""
        if self.earlier_losses.isnan().all():
            self.earlier_losses.copy_(losses)
            return
        low, high = torch.stack([self.earlier_losses, losses.cpu()]).aminmax(dim=0)
        self.probabilities.copy_(((high - low) / high).nan_to_num().softmax(dim=0))
        self.earlier_losses.fill_(torch.nan)
