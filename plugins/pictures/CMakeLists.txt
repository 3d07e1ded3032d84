find_package(TIFF 4.5 REQUIRED)
understudy_plugin(pictures OpenCV::core OpenCV::imgproc OpenCV::imgcodecs TIFF::TIFF)
