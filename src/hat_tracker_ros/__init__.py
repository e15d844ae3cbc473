# rosidl generates `hat_tracker_ros.msg` in a folder of its own and may replace this file with an
# empty one, so nothing else can live here.
from pkgutil import extend_path

__path__ = extend_path(__path__, __name__)
