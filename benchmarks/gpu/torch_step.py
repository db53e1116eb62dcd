"""Times the training step of gpu_speed.cc in PyTorch, with the same copies in and out."""

import time

import torch


def main() -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    net = torch.nn.Sequential(
        torch.nn.Linear(784, 1024),
        torch.nn.ReLU(),
        torch.nn.Linear(1024, 1024),
        torch.nn.ReLU(),
        torch.nn.Linear(1024, 10),
    ).cuda()
    optimizer = torch.optim.Adam(net.parameters())
    inputs, labels = torch.rand(256, 784), torch.randint(10, (256,))

    def seconds_for_a_step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(net(inputs.cuda()), labels.cuda())
        loss.backward()
        optimizer.step()
        loss.item()
        return time.perf_counter() - start

    best = min(seconds_for_a_step() for _ in range(300))
    print(f"Dense training step (ms): PyTorch {torch.__version__} {1e3 * best:.3f}")


if __name__ == "__main__":
    main()
