understudy_plugin(pictures OpenCV::core OpenCV::imgproc OpenCV::imgcodecs)
