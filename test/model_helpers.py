from hat_tracker_ros.config import Config
from hat_tracker_ros.frame import Frame


def detect_and_embed(pipeline, image):
    models, config = pipeline.models, Config()
    return models.embed(models.detect(Frame(1, 0, image), config), config).detections
