"""Textured figures on a textured wall, whose true boxes are known."""

import cv2
import numpy as np

SIZE = (640, 480)


def texture(seed, width, height):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


WALL, CLOTHES = texture(0, 2000, SIZE[1]), [texture(seed, 64, 160) for seed in range(1, 5)]


def figure(left, top=150, scale=1.0):
    return np.array([left, top, left + 64 * scale, top + 160 * scale])


def picture(boxes, pan=0):
    """Later figures stand in front. The wall moves left by `pan` pixels."""
    image = WALL[:, pan : pan + SIZE[0]].copy()
    for (x1, y1, x2, y2), clothes in zip(boxes, CLOTHES, strict=False):
        place = np.array([[(x2 - x1) / 64, 0, x1], [0, (y2 - y1) / 160, y1]])
        cv2.warpAffine(clothes, place, SIZE, image, borderMode=cv2.BORDER_TRANSPARENT)
    return image


def swerving(seconds):
    """No velocity predicts this: 100 pixels to either side, in a cycle of 2.5 s."""
    return [figure(280 + 100 * np.sin(2.5 * seconds))]
