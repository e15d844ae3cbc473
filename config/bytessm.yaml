# ByteSSM, the TrackSSM paper's tracker: ByteTrack's rounds on TrackSSM's predictions, boxes only.
/**:
  ros__parameters:
    embedder:
      model: none
    tracker:
      association: bytessm
      appearance_weight: 0.0
      birth_score: 0.7
      camera_motion: false
      confirm_min_iou: 0.3
      duplicate_iou: 1.0
      instant_id_chance: 1.0
      max_lost_seconds: 1.5  # the paper's 30 frames, at DanceTrack's 20 Hz
      uncertainty_margin: 0.0
