<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS with a shared memory segment that holds several large images. It names no network
     transport, so ROS's discovery range still decides what leaves the machine. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_segment</transport_id>
        <type>SHM</type>
        <segment_size>67108864</segment_size>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="large_images" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_segment</transport_id>
        </userTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
