from hat_tracker_ros.config import Config
from hat_tracker_ros.frame import Frame

HUB_EMBEDDER = "timm/mobilenetv3_small_100.lamb_in1k"


def detect_and_embed(pipeline, image):
    models, config = pipeline.models, Config()
    frame = models.embed_all(
        models.detect(Frame(1, 0, image), config), pipeline.class_names, config
    )
    frame.detections.embeddings = frame.embeddings
    return frame.detections
