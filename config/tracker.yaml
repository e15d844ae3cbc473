# Every setting at its default. Copy this file, keep what you change, and pass it as
# params_file:=FILE to the launch file or as --config FILE to hat-tracker.
/**:
  ros__parameters:

    detector:
      # A preset (`yolox-nano`, `yolox-tiny`, `detr`, `dfine-nano`, `dfine-small`, `rtdetr-v2`, `rf-
      # detr-nano`), the hub name or folder of a model of the last five's types, or an ONNX file
      # (YOLOX, Ultralytics or RT-DETR).
      model: "facebook/detr-resnet-50"
      # Names of the classes to track; ["*"] is all that the model knows.
      classes: ["*"]
      # Pixels on the image's longer side, for models that take any size. Larger finds smaller
      # objects; time grows with its square.
      input_size: 640
      # The most detections a second, over all cameras, to leave the CPU to other nodes. Images in
      # between still get tracks. 0 is no limit. Where every frame is detected, it has no effect.
      max_rate: 0.0
      # With another detector's boxes: the score that means certainty, such as 1 or 100. 0 finds the
      # scale from the scores that arrive.
      top_score: 0.0

    embedder:
      # `default`, which is shipped (non-commercial data); the preset `person-reid`, for people; a
      # timm model's hub name or folder; a ReID ONNX file; or `none` to track on motion alone.
      model: "default"

    inference:
      # The engine. `auto` takes the first of these that works here; the first two need an NVIDIA
      # GPU. One that is named and missing is an error.
      backend: "auto"
      # `auto` takes the fastest of int8, bf16 and f16 that the model, engine and hardware allow and
      # that agrees with f32.
      precision: "auto"
      # CPU threads for each model; 0 lets the engine choose.
      threads: 0
      # Where exported models are kept. Empty means hat_tracker_ros in $XDG_CACHE_HOME or ~/.cache.
      cache_dir: ""

    tracker:
      # TrackSSM's and the link scorer's weights: `default` (non-commercial data), `synthetic` (free
      # of those terms), or a file from `hat-tracker train`.
      weights: "default"
      # `learned` matches by the link scorer; `bytessm` by overlap, as the TrackSSM paper does;
      # `appearance` by similarity alone, as the HAT paper does.
      association: "learned"
      # `learned`: the least chance of being the same object that makes a match; weak detections
      # need more. Higher gives fewer swaps and more broken tracks.
      min_link_chance: 0.1
      # A newcomer this likely to be a real, new object gets its ID at once, and others at the
      # second sighting. 1 makes all wait.
      instant_id_chance: 0.7
      # Detections below this are ignored.
      low_score: 0.1
      # Detections from here up are embedded and compared by appearance. With `bytessm` they also
      # match first, and only they can bring back a lost track.
      high_score: 0.6
      # The score that starts a track. Higher gives fewer false tracks, and misses faint objects.
      birth_score: 0.6
      # `bytessm`: overlap with the prediction that a strong detection needs. Higher breaks the
      # tracks of fast objects.
      high_min_iou: 0.2
      # `bytessm`: the same for a weak detection.
      low_min_iou: 0.5
      # `bytessm`: the same for a second sighting.
      confirm_min_iou: 0.2
      # No track starts on a box that overlaps a tracked or better box of its class by more than
      # this.
      duplicate_iou: 0.6
      # `bytessm`: boxes are widened by this many of TrackSSM's expected errors before overlap is
      # measured. Higher follows faster objects, and confuses neighbours more.
      uncertainty_margin: 2.0
      # How long an unseen track is followed by its motion. Longer bridges more occlusions, and
      # hands more IDs to strangers.
      max_lost_seconds: 2.5
      # `learned`: how long an unseen track can be known again by its appearance, anywhere in the
      # image. Longer gives a stranger more chances to resemble someone.
      memory_seconds: 30.0
      # `appearance`: the similarity that makes a match.
      min_similarity: 0.4
      # Weight of appearance. Higher trusts looks over motion, and merges more look-alikes; 0
      # ignores them.
      appearance_weight: 1.0
      # `learned`: the most crops that are embedded, for each camera. Newcomers and unsure matches
      # go first. Raise it for a crowd, and lower it for a slow embedder.
      crops_per_second: 240.0
      # Filter each box by its track's past. Off gives the detections' own.
      steady_boxes: true
      # HAT's T: embeddings kept for each track.
      hat_history: 60
      # Weight of each embedding in a track's centroid, relative to the next newer.
      hat_decay: 0.9
      # Share of the transformed cosine; the rest is raw.
      hat_alpha: 0.9
      # Share of a new embedding in the track's moving average. Higher adapts faster, and suffers
      # more from one bad crop.
      hat_momentum: 0.1
      # HAT's within-track scatter is fitted again once this share of the stored embeddings has
      # changed. 0 fits on every frame, as the paper does, and is slower.
      hat_refit: 0.15
      # Measure the camera's own motion from the images, and move tracks with it.
      camera_motion: true

    depth:
      # The tf frame in which positions are filtered and published. In a fixed one, such as `odom`,
      # a turning robot does not see standing people move. Empty is the images' own frame. With one,
      # objects that have no depth are placed on the floor.
      target_frame: ""
      # The floor's z in the target frame, in metres.
      floor_height: 0.0
      # The classes that stand on the floor, and so get a position without depth. A class that has
      # no name counts as a person. [""] is none.
      floor_classes: ["person", "bicycle", "car", "motorcycle", "bus", "truck", "dog", "chair"]
      # Whether the images still have the lens distortion that `camera_info` describes. `auto` takes
      # them as rectified if the topic's name has the word `rect`.
      images: "auto"
      # The axes of the images' `frame_id`: `optical` has z ahead and y down; `body`, as many
      # simulators stamp it, x ahead and z up. `auto` goes by tf, and else by the name.
      camera_axes: "auto"
      # Metres in one count of an integer depth image.
      unit: 0.001
      # Seconds by which the stamps of an image and its depth may differ. More admits unsynchronised
      # cameras, and finds fast objects where they no longer are.
      max_stamp_gap: 0.04
      # By how many m/s an object's velocity typically changes in a second. Higher follows turns
      # sooner, and gives noisier velocities.
      speed_change: 0.7

    node:
      # Configure and activate at start. Turn off under a lifecycle manager.
      autostart: true
      # The topics to take. `auto` takes those that are remapped or set under `cameras`, and else
      # `image`.
      inputs: "auto"
      # Take the image topic's `/compressed` form.
      compressed: false
      # Of the subscriptions. `auto` follows the publishers.
      reliability: "auto"
      # At 1, every image gets tracks at once, and the detector takes the newest whenever it is
      # free. Above 1, every frame is detected, and this many of each camera may wait for that; then
      # the oldest is dropped. Results repeat, but come late.
      queue_size: 1
      # The tf frame that is published where the target is. Empty publishes none.
      target_tf_frame: "followed_target"

    cameras:
      # The cameras that share the models. Each has its own tracker, and its name in its topics:
      # `NAME/image`, `~/NAME/tracks`. [""] is one camera without a name.
      names: [""]
      # The image topic of each camera, unless it is remapped.
      image: [""]
      # The same for another detector's topics.
      detections: [""]
      # The same for depth that is aligned to the image, raw or ending in `/compressedDepth`. "" is
      # a camera without depth.
      depth: [""]
      # The same for the calibration. "" is `camera_info` beside the image topic.
      camera_info: [""]
      # For each camera, or once for all: 0, 90, 180 or 270 degrees clockwise that make its images
      # upright. Outputs stay in the source's pixels.
      rotation: [0]
      # Whoever walks from one camera's view into another's keeps their ID, if they are known by
      # their look. A few strangers then get somebody else's.
      share_ids: false
