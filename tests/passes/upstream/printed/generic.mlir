#map = affine_map<(d0, d1, d2) -> (d2, d0)>
#map1 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d2)>
#map4 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d0, d3, d1)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d3, d2)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d1, d2)>
#map10 = affine_map<(d0, d1) -> (d0, d1)>
#map11 = affine_map<(d0, d1) -> (d0)>
#map12 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map13 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 + d4, d3 + d5)>
#map14 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map15 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
#map16 = affine_map<(d0, d1) -> ()>
#map17 = affine_map<(d0, d1) -> ((d0 * 3 + d1) floordiv 4, (d0 * 3 + d1) mod 4)>
#map18 = affine_map<(d0, d1) -> (d0 + d1)>
#map19 = affine_map<(d0) -> (d0)>
#map20 = affine_map<()[s0] -> (s0 mod 3)>
#map21 = affine_map<(d0) -> (d0 - 1, 0)>
#map22 = affine_map<(d0)[s0] -> (d0 + s0, 4)>
#map23 = affine_map<() -> (0)>
#map24 = affine_map<()[s0] -> (s0)>
#map25 = affine_map<() -> (2)>
#map26 = affine_map<(d0)[s0] -> (d0 floordiv 3 + (s0 ceildiv 4) * 100 + (-d0) mod 7)>
#map27 = affine_map<(d0)[s0] -> (d0, s0, 2)>
#map28 = affine_map<(d0)[s0] -> (d0, s0 * 2)>
#map29 = affine_map<(d0) -> ()>
#map30 = affine_map<(d0, d1) -> (d1)>
#map31 = affine_map<(d0, d1) -> (d1, d0)>
#map32 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d2, d3, d5)>
#map33 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d1, d2, d4, d5)>
#map34 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d3, d4)>
#map35 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map36 = affine_map<(d0, d1, d2) -> (d0, d2, d1)>
#map37 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>
#map38 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>
#map39 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d3, d4, d6)>
#map40 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d2, d3, d5, d6)>
#map41 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d4, d5)>
#map42 = affine_map<(d0, d1, d2, d3) -> (d0 + d2, d1 + d3)>
#map43 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map44 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map45 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0 + d3, d1 + d4, d2 + d5)>
#map46 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d4, d5)>
#map47 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2)>
#map48 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d2 * 2 + d4)>
#map49 = affine_map<(d0, d1, d2, d3, d4) -> (d1, d3, d4)>
#map50 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>
#map51 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 2 + d3, d4)>
#map52 = affine_map<(d0, d1, d2, d3, d4) -> (d3, d4, d2)>
#map53 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 * 2 + d5, d3 + d6 * 2)>
#map54 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d1, d4, d5, d6)>
#map55 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
#map56 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d4, d2 + d5 * 2, d6)>
#map57 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d3, d4, d5, d6)>
#map58 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d4, d5, d6, d3)>
#map59 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d5, d3 * 2 + d6, d4 + d7 * 2)>
#map60 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d2, d1, d5, d6, d7)>
#map61 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
#map62 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d1, d2, d5, d6, d7)>
#map63 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1 * 2 + d5, d2 + d6 * 2, d3, d7)>
#map64 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d3, d4, d5, d6, d7)>
#map65 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d5, d2 * 2 + d6, d3 + d7 * 2, d4 * 2 + d8 * 2)>
#map66 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d1, d5, d6, d7, d8)>
#map67 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1, d2, d3, d4)>
#map68 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1 * 2 + d5, d2 + d6 * 2, d3 * 2 + d7 * 2, d8)>
#map69 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d5, d6, d7, d8, d4)>
#map70 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d1 * 2 + d3)>
#map71 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d1)>
#map72 = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 2 + d3, d2)>
#map73 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 2 + d4, d2)>
#map74 = affine_map<(d0, d1, d2, d3, d4) -> (d4, d2, d3)>
#map75 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3)>
#map76 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1 * 2 + d4, d2 + d5 * 2)>
#map77 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1, d2)>
#map78 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4, d2 + d5 * 2, d3)>
#map79 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5, d3)>
#map80 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d5, d2 + d6 * 2, d3)>
#map81 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d5, d6, d3, d4)>
#map82 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3, d4)>
#map83 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d7, d1 * 2 + d4, d2 + d5 * 2, d3 * 2 + d6 * 2)>
#map84 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d7, d4, d5, d6)>
#map85 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d7, d1, d2, d3)>
#map86 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1 * 2 + d4, d2 + d5 * 2, d3 * 2 + d6 * 2, d7)>
#map87 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d4, d5, d6, d7)>
#map88 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d7)>
#map89 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1, d2, d3, d8, d4)>
#map90 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> ()>
#map91 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> ()>
#map92 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> ()>
#map93 = affine_map<(d0, d1, d2, d3, d4, d5) -> ()>
#map94 = affine_map<(d0, d1, d2) -> ()>
#map95 = affine_map<(d0, d1, d2, d3) -> ()>
#map96 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2 * 2 + d3)>
#map97 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map98 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 2 + d4, d3 + d5 * 2)>
#map99 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1 * 2 + d5, d2 + d6 * 2, d3 * 2 + d7 * 2, d4)>
#map100 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d5, d6, d7)>
#set = affine_set<(d0, d1) : (d0 + d1 - 2 >= 0, (d0 - d1) mod 2 == 0)>
#set1 = affine_set<(d0) : (d0 - 5 >= 0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>), sym_name = "matmul_with_maps"}> ({
  ^bb0(%arg1349: tensor<3x3xf32>, %arg1350: tensor<3x3xf32>, %arg1351: tensor<3xf32>):
    %704 = "linalg.matmul"(%arg1349, %arg1350, %arg1349) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1355: f32, %arg1356: f32, %arg1357: f32):
      %708 = "arith.mulf"(%arg1355, %arg1356) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %709 = "arith.addf"(%arg1357, %708) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%709) : (f32) -> ()
    }) : (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %705 = "linalg.matmul"(%arg1351, %704, %arg1350) <{indexing_maps = [#map3, #map4, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1352: f32, %arg1353: f32, %arg1354: f32):
      %706 = "arith.mulf"(%arg1352, %arg1353) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %707 = "arith.addf"(%arg1354, %706) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%707) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    "func.return"(%704, %705) : (tensor<3x3xf32>, tensor<3x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3x3xf32>, tensor<3x3xf32>) -> (tensor<2x3x3xf32>, tensor<3x3xf32>), sym_name = "batches_with_maps"}> ({
  ^bb0(%arg1341: tensor<2x3x3xf32>, %arg1342: tensor<3x3xf32>):
    %698 = "linalg.batch_matmul"(%arg1341, %arg1342, %arg1341) <{indexing_maps = [#map5, #map6, #map7], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1346: f32, %arg1347: f32, %arg1348: f32):
      %702 = "arith.mulf"(%arg1346, %arg1347) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %703 = "arith.addf"(%arg1348, %702) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%703) : (f32) -> ()
    }) : (tensor<2x3x3xf32>, tensor<3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
    %699 = "linalg.batch_reduce_matmul"(%arg1341, %698, %arg1342) <{indexing_maps = [#map5, #map8, #map9], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1343: f32, %arg1344: f32, %arg1345: f32):
      %700 = "arith.mulf"(%arg1343, %arg1344) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %701 = "arith.addf"(%arg1345, %700) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%701) : (f32) -> ()
    }) : (tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    "func.return"(%698, %699) : (tensor<2x3x3xf32>, tensor<3x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "contract"}> ({
  ^bb0(%arg1335: tensor<3x4xf32>, %arg1336: tensor<3x4xf32>, %arg1337: tensor<3xf32>):
    %695 = "linalg.contract"(%arg1335, %arg1336, %arg1337) <{indexing_maps = [#map10, #map10, #map11], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1338: f32, %arg1339: f32, %arg1340: f32):
      %696 = "arith.mulf"(%arg1338, %arg1339) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %697 = "arith.addf"(%arg1340, %696) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%697) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%695) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xi8>, tensor<4x3xi32>, tensor<3x3xf32>, tensor<3x3xf64>) -> (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf64>), sym_name = "mixed_elements"}> ({
  ^bb0(%arg1322: tensor<3x4xi8>, %arg1323: tensor<4x3xi32>, %arg1324: tensor<3x3xf32>, %arg1325: tensor<3x3xf64>):
    %681 = "linalg.matmul"(%arg1322, %arg1323, %arg1324) <{indexing_maps = [#map12, #map4, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1332: i8, %arg1333: i32, %arg1334: f32):
      %691 = "arith.sitofp"(%arg1332) : (i8) -> f32
      %692 = "arith.sitofp"(%arg1333) : (i32) -> f32
      %693 = "arith.mulf"(%691, %692) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %694 = "arith.addf"(%arg1334, %693) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%694) : (f32) -> ()
    }) : (tensor<3x4xi8>, tensor<4x3xi32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %682 = "linalg.matmul"(%arg1322, %arg1323, %arg1324) <{cast = #linalg.type_fn<cast_unsigned>, indexing_maps = [#map12, #map4, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1329: i8, %arg1330: i32, %arg1331: f32):
      %687 = "arith.uitofp"(%arg1329) : (i8) -> f32
      %688 = "arith.uitofp"(%arg1330) : (i32) -> f32
      %689 = "arith.mulf"(%687, %688) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %690 = "arith.addf"(%arg1331, %689) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%690) : (f32) -> ()
    }) : (tensor<3x4xi8>, tensor<4x3xi32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %683 = "linalg.matmul"(%arg1324, %arg1325, %arg1325) <{indexing_maps = [#map12, #map4, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1326: f32, %arg1327: f64, %arg1328: f64):
      %684 = "arith.extf"(%arg1326) : (f32) -> f64
      %685 = "arith.mulf"(%684, %arg1327) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
      %686 = "arith.addf"(%arg1328, %685) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
      "linalg.yield"(%686) : (f64) -> ()
    }) : (tensor<3x3xf32>, tensor<3x3xf64>, tensor<3x3xf64>) -> tensor<3x3xf64>
    "func.return"(%681, %682, %683) : (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x3xi8>, tensor<3x3xi1>, tensor<3x3xf32>) -> (tensor<3x3xi8>, tensor<3x3xi1>, tensor<3x3xf32>), sym_name = "narrow_products"}> ({
  ^bb0(%arg1311: tensor<3x3xi8>, %arg1312: tensor<3x3xi1>, %arg1313: tensor<3x3xf32>):
    %673 = "linalg.matmul"(%arg1311, %arg1311, %arg1311) <{indexing_maps = [#map12, #map4, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1319: i8, %arg1320: i8, %arg1321: i8):
      %679 = "arith.muli"(%arg1319, %arg1320) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
      %680 = "arith.addi"(%arg1321, %679) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
      "linalg.yield"(%680) : (i8) -> ()
    }) : (tensor<3x3xi8>, tensor<3x3xi8>, tensor<3x3xi8>) -> tensor<3x3xi8>
    %674 = "linalg.matmul"(%arg1312, %arg1312, %arg1312) <{indexing_maps = [#map12, #map4, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1316: i1, %arg1317: i1, %arg1318: i1):
      %677 = "arith.andi"(%arg1316, %arg1317) : (i1, i1) -> i1
      %678 = "arith.ori"(%arg1318, %677) : (i1, i1) -> i1
      "linalg.yield"(%678) : (i1) -> ()
    }) : (tensor<3x3xi1>, tensor<3x3xi1>, tensor<3x3xi1>) -> tensor<3x3xi1>
    %675 = "linalg.copy"(%arg1312, %arg1313) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1314: i1, %arg1315: f32):
      %676 = "arith.sitofp"(%arg1314) : (i1) -> f32
      "linalg.yield"(%676) : (f32) -> ()
    }) : (tensor<3x3xi1>, tensor<3x3xf32>) -> tensor<3x3xf32>
    "func.return"(%673, %674, %675) : (tensor<3x3xi8>, tensor<3x3xi1>, tensor<3x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<1x1x3x3xi32>, tensor<2x2xf64>, tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32>, sym_name = "mixed_pooling"}> ({
  ^bb0(%arg1305: tensor<1x1x3x3xi32>, %arg1306: tensor<2x2xf64>, %arg1307: tensor<1x1x2x2xf32>):
    %670 = "linalg.pooling_nchw_max"(%arg1305, %arg1306, %arg1307) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1308: i32, %arg1309: f64, %arg1310: f32):
      %671 = "arith.sitofp"(%arg1308) : (i32) -> f32
      %672 = "arith.maximumf"(%arg1310, %671) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%672) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map13, #map14, #map15]} : (tensor<1x1x3x3xi32>, tensor<2x2xf64>, tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32>
    "func.return"(%670) : (tensor<1x1x2x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, f64, i32) -> (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>), sym_name = "fills"}> ({
  ^bb0(%arg1294: tensor<3x4xf32>, %arg1295: f64, %arg1296: i32):
    %636 = "linalg.fill"(%arg1295, %arg1294) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1303: f64, %arg1304: f32):
      %669 = "arith.truncf"(%arg1303) : (f64) -> f32
      "linalg.yield"(%669) : (f32) -> ()
    }) : (f64, tensor<3x4xf32>) -> tensor<3x4xf32>
    %637 = "linalg.fill"(%arg1296, %arg1294) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1301: i32, %arg1302: f32):
      %668 = "arith.sitofp"(%arg1301) : (i32) -> f32
      "linalg.yield"(%668) : (f32) -> ()
    }) : (i32, tensor<3x4xf32>) -> tensor<3x4xf32>
    %638 = "arith.constant"() <{value = 9.000000e+00 : f64}> : () -> f64
    %639 = "linalg.fill_rng_2d"(%arg1295, %638, %arg1296, %arg1294) <{operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg1297: f64, %arg1298: f64, %arg1299: i32, %arg1300: f32):
      %640 = "arith.constant"() <{value = 2147483647 : i64}> : () -> i64
      %641 = "arith.sitofp"(%640) : (i64) -> f64
      %642 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %643 = "arith.index_cast"(%642) : (index) -> i32
      %644 = "linalg.index"() <{dim = 0 : i64}> : () -> index
      %645 = "arith.index_cast"(%644) : (index) -> i32
      %646 = "arith.addi"(%645, %arg1299) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %647 = "arith.constant"() <{value = 1103515245 : i64}> : () -> i64
      %648 = "arith.trunci"(%647) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i32
      %649 = "arith.muli"(%646, %648) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %650 = "arith.constant"() <{value = 12345 : i64}> : () -> i64
      %651 = "arith.trunci"(%650) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i32
      %652 = "arith.addi"(%649, %651) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %653 = "arith.addi"(%643, %652) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %654 = "arith.constant"() <{value = 1103515245 : i64}> : () -> i64
      %655 = "arith.trunci"(%654) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i32
      %656 = "arith.muli"(%653, %655) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %657 = "arith.constant"() <{value = 12345 : i64}> : () -> i64
      %658 = "arith.trunci"(%657) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i32
      %659 = "arith.addi"(%656, %658) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %660 = "arith.sitofp"(%659) : (i32) -> f64
      %661 = "arith.addf"(%641, %660) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
      %662 = "arith.subf"(%arg1298, %arg1297) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
      %663 = "arith.constant"() <{value = 2.3283063999999999E-10 : f64}> : () -> f64
      %664 = "arith.mulf"(%662, %663) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
      %665 = "arith.mulf"(%661, %664) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
      %666 = "arith.addf"(%665, %arg1297) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
      %667 = "arith.truncf"(%666) : (f64) -> f32
      "linalg.yield"(%667) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map16, #map16, #map16, #map10]} : (f64, f64, i32, tensor<3x4xf32>) -> tensor<3x4xf32>
    "func.return"(%636, %637, %639) : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<3xf32>, tensor<3x4xi1>) -> tensor<3x4xf32>, sym_name = "elementwise"}> ({
  ^bb0(%arg1282: tensor<3x4xf32>, %arg1283: tensor<3xf32>, %arg1284: tensor<3x4xi1>):
    %630 = "linalg.elementwise"(%arg1283, %arg1282, %arg1282) <{indexing_maps = [#map11, #map10, #map10], kind = #linalg.elementwise_kind<max_signed>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1291: f32, %arg1292: f32, %arg1293: f32):
      %635 = "arith.maximumf"(%arg1291, %arg1292) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%635) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    %631 = "linalg.elementwise"(%630, %arg1282) <{indexing_maps = [#map10, #map10], kind = #linalg.elementwise_kind<tanh>, operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1289: f32, %arg1290: f32):
      %634 = "math.tanh"(%arg1289) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%634) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    %632 = "linalg.elementwise"(%arg1284, %630, %631, %arg1282) <{indexing_maps = [#map10, #map10, #map10, #map10], kind = #linalg.elementwise_kind<select>, operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg1285: i1, %arg1286: f32, %arg1287: f32, %arg1288: f32):
      %633 = "arith.select"(%arg1285, %arg1286, %arg1287) : (i1, f32, f32) -> f32
      "linalg.yield"(%633) : (f32) -> ()
    }) : (tensor<3x4xi1>, tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    "func.return"(%632) : (tensor<3x4xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<3x4xf32>, f32) -> tensor<3x4xf32>, sym_name = "map"}> ({
  ^bb0(%arg1274: tensor<3x4xf32>, %arg1275: tensor<3x4xf32>, %arg1276: f32):
    %623 = "linalg.map"(%arg1274, %arg1275, %arg1274) ({
    ^bb0(%arg1280: f32, %arg1281: f32):
      %629 = "arith.subf"(%arg1280, %arg1281) <{fastmath = #arith.fastmath<nsz>}> : (f32, f32) -> f32
      "linalg.yield"(%629) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    %624 = "linalg.map"(%623, %arg1274) ({
    ^bb0(%arg1279: f32):
      %628 = "math.exp"(%arg1279) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%628) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    %625 = "linalg.map"(%624, %arg1275, %arg1274) ({
    ^bb0(%arg1277: f32, %arg1278: f32):
      %626 = "arith.mulf"(%arg1277, %arg1276) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %627 = "arith.divf"(%arg1278, %626) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%627) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    "func.return"(%625) : (tensor<3x4xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xindex>) -> tensor<2x3xindex>, sym_name = "map_of_nothing"}> ({
  ^bb0(%arg1273: tensor<2x3xindex>):
    %621 = "linalg.map"(%arg1273) ({
      %622 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      "linalg.yield"(%622) : (index) -> ()
    }) : (tensor<2x3xindex>) -> tensor<2x3xindex>
    "func.return"(%621) : (tensor<2x3xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>), sym_name = "short_reduce"}> ({
  ^bb0(%arg1265: tensor<3x4xf32>, %arg1266: tensor<3xf32>):
    %615 = "linalg.reduce"(%arg1265, %arg1266) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg1271: f32, %arg1272: f32):
      %620 = "arith.subf"(%arg1272, %arg1271) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%620) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3xf32>) -> tensor<3xf32>
    %616 = "linalg.reduce"(%arg1265, %arg1266) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg1269: f32, %arg1270: f32):
      %619 = "arith.mulf"(%arg1270, %arg1269) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%619) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3xf32>) -> tensor<3xf32>
    %617 = "linalg.reduce"(%arg1265, %arg1266) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg1267: f32, %arg1268: f32):
      %618 = "arith.maxnumf"(%arg1268, %arg1267) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%618) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%615, %616, %617) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>), sym_name = "reduce_of_two"}> ({
  ^bb0(%arg1258: tensor<3x4xf32>, %arg1259: tensor<3x4xf32>, %arg1260: tensor<3xf32>):
    %611:2 = "linalg.reduce"(%arg1258, %arg1259, %arg1260, %arg1260) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg1261: f32, %arg1262: f32, %arg1263: f32, %arg1264: f32):
      %612 = "arith.cmpf"(%arg1261, %arg1263) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (f32, f32) -> i1
      %613 = "arith.select"(%612, %arg1261, %arg1263) : (i1, f32, f32) -> f32
      %614 = "arith.select"(%612, %arg1262, %arg1264) : (i1, f32, f32) -> f32
      "linalg.yield"(%613, %614) : (f32, f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>)
    "func.return"(%611#0, %611#1) : (tensor<3xf32>, tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>) -> tensor<3x4xf32>, sym_name = "softmax"}> ({
  ^bb0(%arg1257: tensor<3x4xf32>):
    %610 = "linalg.softmax"(%arg1257, %arg1257) <{dimension = 0 : i64}> : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    "func.return"(%610) : (tensor<3x4xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<3x2x4xf32>, tensor<4x3x2xf32>) -> tensor<4x3x2xf32>, sym_name = "transpose_and_broadcast"}> ({
  ^bb0(%arg1250: tensor<3x4xf32>, %arg1251: tensor<3x2x4xf32>, %arg1252: tensor<4x3x2xf32>):
    %608 = "linalg.broadcast"(%arg1250, %arg1251) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg1255: f32, %arg1256: f32):
      "linalg.yield"(%arg1255) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3x2x4xf32>) -> tensor<3x2x4xf32>
    %609 = "linalg.transpose"(%608, %arg1252) <{permutation = array<i64: 2, 0, 1>}> ({
    ^bb0(%arg1253: f32, %arg1254: f32):
      "linalg.yield"(%arg1253) : (f32) -> ()
    }) : (tensor<3x2x4xf32>, tensor<4x3x2xf32>) -> tensor<4x3x2xf32>
    "func.return"(%609) : (tensor<4x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, f32, tensor<1x2x4x2xf32>) -> (tensor<1x2x4x2xf32>, tensor<3x4xf32>), sym_name = "pack"}> ({
  ^bb0(%arg1247: tensor<3x4xf32>, %arg1248: f32, %arg1249: tensor<1x2x4x2xf32>):
    %606 = "linalg.pack"(%arg1247, %arg1249, %arg1248) <{inner_dims_pos = array<i64: 1, 0>, operandSegmentSizes = array<i32: 1, 1, 1, 0>, outer_dims_perm = array<i64: 1, 0>, static_inner_tiles = array<i64: 4, 2>}> : (tensor<3x4xf32>, tensor<1x2x4x2xf32>, f32) -> tensor<1x2x4x2xf32>
    %607 = "linalg.unpack"(%arg1249, %arg1247) <{inner_dims_pos = array<i64: 1, 0>, outer_dims_perm = array<i64: 1, 0>, static_inner_tiles = array<i64: 4, 2>}> : (tensor<1x2x4x2xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    "func.return"(%606, %607) : (tensor<1x2x4x2xf32>, tensor<3x4xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>, sym_name = "maps_that_divide"}> ({
  ^bb0(%arg1243: tensor<3x4xf32>, %arg1244: tensor<4x3xf32>):
    %604 = "linalg.generic"(%arg1243, %arg1244) <{doc = "reshape", indexing_maps = [#map17, #map10], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], library_call = "none", operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1245: f32, %arg1246: f32):
      %605 = "arith.mulf"(%arg1245, %arg1246) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%605) : (f32) -> ()
    }) {note = 1 : i64} : (tensor<3x4xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
    "func.return"(%604) : (tensor<4x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<6xf32>) -> tensor<6xf32>, sym_name = "overlapping_outputs"}> ({
  ^bb0(%arg1239: tensor<3x4xf32>, %arg1240: tensor<6xf32>):
    %602 = "linalg.generic"(%arg1239, %arg1240) <{indexing_maps = [#map10, #map18], iterator_types = [#linalg.iterator_type<reduction>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1241: f32, %arg1242: f32):
      %603 = "arith.addf"(%arg1241, %arg1242) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%603) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<6xf32>) -> tensor<6xf32>
    "func.return"(%602) : (tensor<6xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<5xf32>) -> tensor<5xf32>, sym_name = "branch_in_a_body"}> ({
  ^bb0(%arg1236: tensor<3xf32>, %arg1237: tensor<5xf32>):
    %596 = "linalg.generic"(%arg1237) <{indexing_maps = [#map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg1238: f32):
      %597 = "linalg.index"() <{dim = 0 : i64}> : () -> index
      %598 = "arith.constant"() <{value = 3 : index}> : () -> index
      %599 = "arith.cmpi"(%597, %598) <{predicate = 6 : i64}> : (index, index) -> i1
      %600 = "scf.if"(%599) ({
        %601 = "tensor.extract"(%arg1236, %597) : (tensor<3xf32>, index) -> f32
        "scf.yield"(%601) : (f32) -> ()
      }, {
        "scf.yield"(%arg1238) : (f32) -> ()
      }) : (i1) -> f32
      "linalg.yield"(%600) : (f32) -> ()
    }) : (tensor<5xf32>) -> tensor<5xf32>
    "func.return"(%596) : (tensor<5xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f32) -> f32, sym_name = "cube", sym_visibility = "private"}> ({
  ^bb0(%arg1235: f32):
    %594 = "arith.mulf"(%arg1235, %arg1235) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    %595 = "arith.mulf"(%594, %arg1235) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    "func.return"(%595) : (f32) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<5xi32>, tensor<5xf32>) -> tensor<5xf32>, sym_name = "checked_lookup"}> ({
  ^bb0(%arg1230: tensor<3xf32>, %arg1231: tensor<5xi32>, %arg1232: tensor<5xf32>):
    %586 = "arith.constant"() <{value = 0 : index}> : () -> index
    %587 = "linalg.generic"(%arg1231, %arg1232) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1233: i32, %arg1234: f32):
      %588 = "tensor.dim"(%arg1230, %586) : (tensor<3xf32>, index) -> index
      %589 = "arith.index_castui"(%arg1233) : (i32) -> index
      %590 = "affine.apply"(%589) <{map = #map20}> : (index) -> index
      %591 = "arith.cmpi"(%590, %588) <{predicate = 2 : i64}> : (index, index) -> i1
      "cf.assert"(%591) <{msg = "out of range"}> : (i1) -> ()
      %592 = "tensor.extract"(%arg1230, %590) : (tensor<3xf32>, index) -> f32
      %593 = "func.call"(%592) <{callee = @cube}> : (f32) -> f32
      "linalg.yield"(%593) : (f32) -> ()
    }) : (tensor<5xi32>, tensor<5xf32>) -> tensor<5xf32>
    "func.return"(%587) : (tensor<5xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<3xf32>) -> (tensor<3x4xf32>, tensor<3xf32>), sym_name = "two_results"}> ({
  ^bb0(%arg1226: tensor<3x4xf32>, %arg1227: tensor<3xf32>):
    %584:2 = "linalg.generic"(%arg1226, %arg1227) <{indexing_maps = [#map10, #map11], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 0, 2>}> ({
    ^bb0(%arg1228: f32, %arg1229: f32):
      %585 = "arith.addf"(%arg1228, %arg1229) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%585, %585) : (f32, f32) -> ()
    }) : (tensor<3x4xf32>, tensor<3xf32>) -> (tensor<3x4xf32>, tensor<3xf32>)
    "func.return"(%584#0, %584#1) : (tensor<3x4xf32>, tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>), sym_name = "signed_zeros"}> ({
    %572 = "arith.constant"() <{value = dense<[0.000000e+00, -0.000000e+00, -0.000000e+00, -1.000000e+00]> : tensor<4xf32>}> : () -> tensor<4xf32>
    %573 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<4xf32>}> : () -> tensor<4xf32>
    %574 = "linalg.add"(%572, %573, %572) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1223: f32, %arg1224: f32, %arg1225: f32):
      %583 = "arith.addf"(%arg1223, %arg1224) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%583) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %575 = "linalg.max"(%573, %572, %572) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1220: f32, %arg1221: f32, %arg1222: f32):
      %582 = "arith.maximumf"(%arg1220, %arg1221) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%582) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %576 = "arith.constant"() <{value = dense<[[0.000000e+00, -0.000000e+00], [-0.000000e+00, 0.000000e+00]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
    %577 = "arith.constant"() <{value = dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>}> : () -> tensor<2xf32>
    %578 = "linalg.reduce"(%576, %577) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg1218: f32, %arg1219: f32):
      %581 = "arith.maximumf"(%arg1219, %arg1218) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%581) : (f32) -> ()
    }) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %579 = "linalg.reduce"(%576, %577) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg1216: f32, %arg1217: f32):
      %580 = "arith.minimumf"(%arg1217, %arg1216) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%580) : (f32) -> ()
    }) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
    "func.return"(%574, %575, %578, %579) : (tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>) -> tensor<?x2xf32>, sym_name = "generate"}> ({
  ^bb0(%arg1213: tensor<3x4xf32>):
    %568 = "tensor.rank"(%arg1213) : (tensor<3x4xf32>) -> index
    %569 = "tensor.generate"(%568) ({
    ^bb0(%arg1214: index, %arg1215: index):
      %570 = "arith.addi"(%arg1214, %arg1215) <{overflowFlags = #arith.overflow<nsw>}> : (index, index) -> index
      %571 = "tensor.extract"(%arg1213, %570, %arg1214) : (tensor<3x4xf32>, index, index) -> f32
      "tensor.yield"(%571) : (f32) -> ()
    }) : (index) -> tensor<?x2xf32>
    "func.return"(%569) : (tensor<?x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f32) -> tensor<3xf32>, sym_name = "generate_with_a_loop"}> ({
  ^bb0(%arg1209: f32):
    %563 = "arith.constant"() <{value = 0 : index}> : () -> index
    %564 = "arith.constant"() <{value = 1 : index}> : () -> index
    %565 = "tensor.generate"() ({
    ^bb0(%arg1210: index):
      %566 = "scf.for"(%563, %arg1210, %564, %arg1209) ({
      ^bb0(%arg1211: index, %arg1212: f32):
        %567 = "arith.mulf"(%arg1212, %arg1209) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        "scf.yield"(%567) : (f32) -> ()
      }) : (index, index, index, f32) -> f32
      "tensor.yield"(%566) : (f32) -> ()
    }) : () -> tensor<3xf32>
    "func.return"(%565) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>) -> tensor<?xf32>, sym_name = "pad_by_position"}> ({
  ^bb0(%arg1207: tensor<3xf32>):
    %559 = "arith.constant"() <{value = 2 : index}> : () -> index
    %560 = "tensor.pad"(%arg1207, %559) <{nofold, operandSegmentSizes = array<i32: 1, 1, 0>, static_high = array<i64: 1>, static_low = array<i64: -9223372036854775808>}> ({
    ^bb0(%arg1208: index):
      %561 = "arith.index_cast"(%arg1208) : (index) -> i32
      %562 = "arith.sitofp"(%561) : (i32) -> f32
      "tensor.yield"(%562) : (f32) -> ()
    }) : (tensor<3xf32>, index) -> tensor<?xf32>
    "func.return"(%560) : (tensor<?xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, f32) -> (tensor<4x3xf32>, tensor<?x2xf32>, tensor<?xf32>), sym_name = "shapes"}> ({
  ^bb0(%arg1205: tensor<3x4xf32>, %arg1206: f32):
    %548 = "arith.constant"() <{value = 2 : index}> : () -> index
    %549 = "arith.constant"() <{value = 6 : index}> : () -> index
    %550 = "arith.constant"() <{value = dense<[4, 3]> : tensor<2xindex>}> : () -> tensor<2xindex>
    %551 = "tensor.reshape"(%arg1205, %550) : (tensor<3x4xf32>, tensor<2xindex>) -> tensor<4x3xf32>
    %552 = "tensor.collapse_shape"(%arg1205) <{reassociation = [[0, 1]]}> : (tensor<3x4xf32>) -> tensor<12xf32>
    %553 = "tensor.cast"(%552) : (tensor<12xf32>) -> tensor<?xf32>
    %554 = "tensor.expand_shape"(%553, %549) <{reassociation = [[0, 1]], static_output_shape = array<i64: -9223372036854775808, 2>}> : (tensor<?xf32>, index) -> tensor<?x2xf32>
    %555 = "tensor.extract_slice"(%arg1205, %548, %548) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 1, -9223372036854775808>, static_strides = array<i64: 1, 2>}> : (tensor<3x4xf32>, index, index) -> tensor<?xf32>
    %556 = "tensor.splat"(%arg1206, %548) : (f32, index) -> tensor<?xf32>
    %557 = "tensor.concat"(%555, %556) <{dim = 0 : i64}> : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %558 = "tensor.insert_slice"(%555, %557, %548) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>, static_offsets = array<i64: 1>, static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: 1>}> : (tensor<?xf32>, tensor<?xf32>, index) -> tensor<?xf32>
    "func.return"(%551, %554, %558) : (tensor<4x3xf32>, tensor<?x2xf32>, tensor<?xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<4x3xf32>, f32) -> tensor<?x?xf32>, sym_name = "dynamic_product"}> ({
  ^bb0(%arg1197: tensor<3x4xf32>, %arg1198: tensor<4x3xf32>, %arg1199: f32):
    %539 = "arith.constant"() <{value = 0 : index}> : () -> index
    %540 = "tensor.cast"(%arg1197) : (tensor<3x4xf32>) -> tensor<?x?xf32>
    %541 = "tensor.cast"(%arg1198) : (tensor<4x3xf32>) -> tensor<?x?xf32>
    %542 = "tensor.dim"(%540, %539) : (tensor<?x?xf32>, index) -> index
    %543 = "tensor.empty"(%542, %542) : (index, index) -> tensor<?x?xf32>
    %544 = "linalg.fill"(%arg1199, %543) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1203: f32, %arg1204: f32):
      "linalg.yield"(%arg1203) : (f32) -> ()
    }) : (f32, tensor<?x?xf32>) -> tensor<?x?xf32>
    %545 = "linalg.matmul"(%540, %541, %544) <{indexing_maps = [#map12, #map4, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1200: f32, %arg1201: f32, %arg1202: f32):
      %546 = "arith.mulf"(%arg1200, %arg1201) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %547 = "arith.addf"(%arg1202, %546) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%547) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    "func.return"(%545) : (tensor<?x?xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<3x4xf32>, i1) -> (tensor<3x4xf32>, tensor<3x4xi64>, tensor<3x4xf64>), sym_name = "arith_on_tensors"}> ({
  ^bb0(%arg1194: tensor<3x4xf32>, %arg1195: tensor<3x4xf32>, %arg1196: i1):
    %529 = "arith.cmpf"(%arg1194, %arg1195) <{fastmath = #arith.fastmath<nnan>, predicate = 4 : i64}> : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xi1>
    %530 = "arith.select"(%529, %arg1194, %arg1195) : (tensor<3x4xi1>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    %531 = "arith.select"(%arg1196, %530, %arg1195) : (i1, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    %532 = "arith.fptosi"(%arg1194) : (tensor<3x4xf32>) -> tensor<3x4xi32>
    %533 = "arith.extsi"(%532) : (tensor<3x4xi32>) -> tensor<3x4xi64>
    %534 = "arith.cmpi"(%532, %532) <{predicate = 5 : i64}> : (tensor<3x4xi32>, tensor<3x4xi32>) -> tensor<3x4xi1>
    %535 = "arith.uitofp"(%534) : (tensor<3x4xi1>) -> tensor<3x4xf32>
    %536 = "math.fma"(%531, %535, %arg1194) <{fastmath = #arith.fastmath<none>}> : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    %537 = "math.fpowi"(%536, %532) <{fastmath = #arith.fastmath<none>}> : (tensor<3x4xf32>, tensor<3x4xi32>) -> tensor<3x4xf32>
    %538 = "arith.extf"(%537) : (tensor<3x4xf32>) -> tensor<3x4xf64>
    "func.return"(%531, %533, %538) : (tensor<3x4xf32>, tensor<3x4xi64>, tensor<3x4xf64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, f32) -> f32, sym_name = "affine_loops"}> ({
  ^bb0(%arg1187: tensor<3x4xf32>, %arg1188: f32):
    %521 = "arith.constant"() <{value = 3 : index}> : () -> index
    %522 = "affine.for"(%521, %arg1188) <{lowerBoundMap = #map23, operandSegmentSizes = array<i32: 0, 1, 1>, step = 1 : index, upperBoundMap = #map24}> ({
    ^bb0(%arg1190: index, %arg1191: f32):
      %524 = "affine.for"(%arg1190, %arg1190, %521, %arg1191) <{lowerBoundMap = #map21, operandSegmentSizes = array<i32: 1, 2, 1>, step = 2 : index, upperBoundMap = #map22}> ({
      ^bb0(%arg1192: index, %arg1193: f32):
        %525 = "tensor.extract"(%arg1187, %arg1190, %arg1192) : (tensor<3x4xf32>, index, index) -> f32
        %526 = "affine.if"(%arg1190, %arg1192) <{condition = #set}> ({
          %528 = "arith.mulf"(%arg1193, %525) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
          "affine.yield"(%528) : (f32) -> ()
        }, {
          %527 = "arith.subf"(%525, %arg1193) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
          "affine.yield"(%527) : (f32) -> ()
        }) : (index, index) -> f32
        "affine.yield"(%526) : (f32) -> ()
      }) : (index, index, index, f32) -> f32
      "affine.yield"(%524) : (f32) -> ()
    }) : (index, f32) -> f32
    "affine.for"() <{lowerBoundMap = #map23, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map25}> ({
    ^bb0(%arg1189: index):
      "affine.if"(%arg1189) <{condition = #set1}> ({
        %523 = "arith.constant"() <{value = false}> : () -> i1
        "cf.assert"(%523) <{msg = "never"}> : (i1) -> ()
        "affine.yield"() : () -> ()
      }, {
      }) : (index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"(%522) : (f32) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (index, index) -> (index, index, index, index, index, index), sym_name = "affine_indices"}> ({
  ^bb0(%arg1185: index, %arg1186: index):
    %515 = "arith.constant"() <{value = 5 : index}> : () -> index
    %516 = "affine.apply"(%arg1185, %arg1186) <{map = #map26}> : (index, index) -> index
    %517 = "affine.min"(%arg1185, %arg1186) <{map = #map27}> : (index, index) -> index
    %518 = "affine.max"(%arg1185, %arg1186) <{map = #map28}> : (index, index) -> index
    %519:3 = "affine.delinearize_index"(%516, %515) <{static_basis = array<i64: -9223372036854775808, 3>}> : (index, index) -> (index, index, index)
    %520 = "affine.linearize_index"(%519#0, %519#2, %519#1, %515) <{disjoint = false, operandSegmentSizes = array<i32: 3, 1>, static_basis = array<i64: 99, 4, -9223372036854775808>}> : (index, index, index, index) -> index
    "func.return"(%516, %517, %518, %519#0, %519#1, %520) : (index, index, index, index, index, index) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f32, index) -> f32, sym_name = "structured_control"}> ({
  ^bb0(%arg1177: f32, %arg1178: index):
    %504 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %505 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %506 = "arith.constant"() <{value = 3 : i32}> : () -> i32
    %507:2 = "scf.while"(%504, %arg1177) ({
    ^bb0(%arg1183: i32, %arg1184: f32):
      %514 = "arith.cmpi"(%arg1183, %506) <{predicate = 2 : i64}> : (i32, i32) -> i1
      "scf.condition"(%514, %arg1183, %arg1184) : (i1, i32, f32) -> ()
    }, {
    ^bb0(%arg1181: i32, %arg1182: f32):
      %512 = "arith.addi"(%arg1181, %505) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %513 = "math.cos"(%arg1182) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "scf.yield"(%512, %513) : (i32, f32) -> ()
    }) : (i32, f32) -> (i32, f32)
    %508 = "scf.index_switch"(%arg1178) <{cases = array<i64: 2>}> ({
      %509 = "scf.execute_region"() ({
        %510 = "scf.for"(%504, %507#0, %505, %507#1) ({
        ^bb0(%arg1179: i32, %arg1180: f32):
          %511 = "arith.mulf"(%arg1180, %arg1177) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
          "scf.yield"(%511) : (f32) -> ()
        }) : (i32, i32, i32, f32) -> f32
        "scf.yield"(%510) : (f32) -> ()
      }) : () -> f32
      "scf.yield"(%509) : (f32) -> ()
    }, {
      "scf.yield"(%arg1177) : (f32) -> ()
    }) : (index) -> f32
    "func.return"(%508) : (f32) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2xf32>) -> (tensor<2xf32>, tensor<104xi1>, tensor<2xi16>), sym_name = "literals"}> ({
  ^bb0(%arg1176: tensor<2xf32>):
    %500 = "arith.constant"() <{value = dense_resource<weights> : tensor<2xf32>}> : () -> tensor<2xf32>
    %501 = "arith.mulf"(%arg1176, %500) <{fastmath = #arith.fastmath<none>}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %502 = "arith.constant"() <{value = dense<"0x0123456789ABCDEF0011223344"> : tensor<104xi1>}> : () -> tensor<104xi1>
    %503 = "arith.constant"() <{value = dense<[-3, -25536]> : tensor<2xi16>}> : () -> tensor<2xi16>
    "func.return"(%501, %502, %503) : (tensor<2xf32>, tensor<104xi1>, tensor<2xi16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xf32>, tensor<4xf32>, tensor<f32>) -> tensor<f32>, sym_name = "named_dot"}> ({
  ^bb0(%arg1170: tensor<4xf32>, %arg1171: tensor<4xf32>, %arg1172: tensor<f32>):
    %497 = "linalg.dot"(%arg1170, %arg1171, %arg1172) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1173: f32, %arg1174: f32, %arg1175: f32):
      %498 = "arith.mulf"(%arg1173, %arg1174) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %499 = "arith.addf"(%arg1175, %498) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%499) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map19, #map19, #map29]} : (tensor<4xf32>, tensor<4xf32>, tensor<f32>) -> tensor<f32>
    "func.return"(%497) : (tensor<f32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<4xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_matvec"}> ({
  ^bb0(%arg1164: tensor<3x4xf32>, %arg1165: tensor<4xf32>, %arg1166: tensor<3xf32>):
    %494 = "linalg.matvec"(%arg1164, %arg1165, %arg1166) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1167: f32, %arg1168: f32, %arg1169: f32):
      %495 = "arith.mulf"(%arg1167, %arg1168) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %496 = "arith.addf"(%arg1169, %495) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%496) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map10, #map30, #map11]} : (tensor<3x4xf32>, tensor<4xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%494) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xf32>, tensor<4x2xf32>, tensor<2xf32>) -> tensor<2xf32>, sym_name = "named_vecmat"}> ({
  ^bb0(%arg1158: tensor<4xf32>, %arg1159: tensor<4x2xf32>, %arg1160: tensor<2xf32>):
    %491 = "linalg.vecmat"(%arg1158, %arg1159, %arg1160) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1161: f32, %arg1162: f32, %arg1163: f32):
      %492 = "arith.mulf"(%arg1161, %arg1162) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %493 = "arith.addf"(%arg1163, %492) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%493) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map30, #map31, #map11]} : (tensor<4xf32>, tensor<4x2xf32>, tensor<2xf32>) -> tensor<2xf32>
    "func.return"(%491) : (tensor<2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<4x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>, sym_name = "named_matmul"}> ({
  ^bb0(%arg1152: tensor<3x4xf32>, %arg1153: tensor<4x2xf32>, %arg1154: tensor<3x2xf32>):
    %488 = "linalg.matmul"(%arg1152, %arg1153, %arg1154) <{indexing_maps = [#map12, #map4, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1155: f32, %arg1156: f32, %arg1157: f32):
      %489 = "arith.mulf"(%arg1155, %arg1156) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %490 = "arith.addf"(%arg1157, %489) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%490) : (f32) -> ()
    }) : (tensor<3x4xf32>, tensor<4x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
    "func.return"(%488) : (tensor<3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4x3xf32>, tensor<4x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>, sym_name = "named_matmul_transpose_a"}> ({
  ^bb0(%arg1146: tensor<4x3xf32>, %arg1147: tensor<4x2xf32>, %arg1148: tensor<3x2xf32>):
    %485 = "linalg.matmul_transpose_a"(%arg1146, %arg1147, %arg1148) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1149: f32, %arg1150: f32, %arg1151: f32):
      %486 = "arith.mulf"(%arg1149, %arg1150) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %487 = "arith.addf"(%arg1151, %486) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%487) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map, #map4, #map2]} : (tensor<4x3xf32>, tensor<4x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
    "func.return"(%485) : (tensor<3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xf32>, tensor<2x4xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>, sym_name = "named_matmul_transpose_b"}> ({
  ^bb0(%arg1140: tensor<3x4xf32>, %arg1141: tensor<2x4xf32>, %arg1142: tensor<3x2xf32>):
    %482 = "linalg.matmul_transpose_b"(%arg1140, %arg1141, %arg1142) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1143: f32, %arg1144: f32, %arg1145: f32):
      %483 = "arith.mulf"(%arg1143, %arg1144) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %484 = "arith.addf"(%arg1145, %483) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%484) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map12, #map1, #map2]} : (tensor<3x4xf32>, tensor<2x4xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
    "func.return"(%482) : (tensor<3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4x2x2xf32>, tensor<2x4x2x2xf32>, tensor<3x2x2x2xf32>) -> tensor<3x2x2x2xf32>, sym_name = "named_mmt4d"}> ({
  ^bb0(%arg1134: tensor<3x4x2x2xf32>, %arg1135: tensor<2x4x2x2xf32>, %arg1136: tensor<3x2x2x2xf32>):
    %479 = "linalg.mmt4d"(%arg1134, %arg1135, %arg1136) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1137: f32, %arg1138: f32, %arg1139: f32):
      %480 = "arith.mulf"(%arg1137, %arg1138) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %481 = "arith.addf"(%arg1139, %480) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%481) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map32, #map33, #map34]} : (tensor<3x4x2x2xf32>, tensor<2x4x2x2xf32>, tensor<3x2x2x2xf32>) -> tensor<3x2x2x2xf32>
    "func.return"(%479) : (tensor<3x2x2x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3x4xf32>, tensor<2x4xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>, sym_name = "named_batch_matvec"}> ({
  ^bb0(%arg1128: tensor<2x3x4xf32>, %arg1129: tensor<2x4xf32>, %arg1130: tensor<2x3xf32>):
    %476 = "linalg.batch_matvec"(%arg1128, %arg1129, %arg1130) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1131: f32, %arg1132: f32, %arg1133: f32):
      %477 = "arith.mulf"(%arg1131, %arg1132) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %478 = "arith.addf"(%arg1133, %477) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%478) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map35, #map12, #map2]} : (tensor<2x3x4xf32>, tensor<2x4xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    "func.return"(%476) : (tensor<2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4xf32>, tensor<2x4x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>, sym_name = "named_batch_vecmat"}> ({
  ^bb0(%arg1122: tensor<2x4xf32>, %arg1123: tensor<2x4x2xf32>, %arg1124: tensor<2x2xf32>):
    %473 = "linalg.batch_vecmat"(%arg1122, %arg1123, %arg1124) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1125: f32, %arg1126: f32, %arg1127: f32):
      %474 = "arith.mulf"(%arg1125, %arg1126) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %475 = "arith.addf"(%arg1127, %474) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%475) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map12, #map36, #map2]} : (tensor<2x4xf32>, tensor<2x4x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
    "func.return"(%473) : (tensor<2x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3x4xf32>, tensor<2x4x2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>, sym_name = "named_batch_matmul"}> ({
  ^bb0(%arg1116: tensor<2x3x4xf32>, %arg1117: tensor<2x4x2xf32>, %arg1118: tensor<2x3x2xf32>):
    %470 = "linalg.batch_matmul"(%arg1116, %arg1117, %arg1118) <{indexing_maps = [#map37, #map8, #map7], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1119: f32, %arg1120: f32, %arg1121: f32):
      %471 = "arith.mulf"(%arg1119, %arg1120) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %472 = "arith.addf"(%arg1121, %471) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%472) : (f32) -> ()
    }) : (tensor<2x3x4xf32>, tensor<2x4x2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    "func.return"(%470) : (tensor<2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4x3xf32>, tensor<2x4x2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>, sym_name = "named_batch_matmul_transpose_a"}> ({
  ^bb0(%arg1110: tensor<2x4x3xf32>, %arg1111: tensor<2x4x2xf32>, %arg1112: tensor<2x3x2xf32>):
    %467 = "linalg.batch_matmul_transpose_a"(%arg1110, %arg1111, %arg1112) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1113: f32, %arg1114: f32, %arg1115: f32):
      %468 = "arith.mulf"(%arg1113, %arg1114) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %469 = "arith.addf"(%arg1115, %468) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%469) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map5, #map8, #map7]} : (tensor<2x4x3xf32>, tensor<2x4x2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    "func.return"(%467) : (tensor<2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3x4xf32>, tensor<2x2x4xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>, sym_name = "named_batch_matmul_transpose_b"}> ({
  ^bb0(%arg1104: tensor<2x3x4xf32>, %arg1105: tensor<2x2x4xf32>, %arg1106: tensor<2x3x2xf32>):
    %464 = "linalg.batch_matmul_transpose_b"(%arg1104, %arg1105, %arg1106) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1107: f32, %arg1108: f32, %arg1109: f32):
      %465 = "arith.mulf"(%arg1107, %arg1108) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %466 = "arith.addf"(%arg1109, %465) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%466) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map37, #map38, #map7]} : (tensor<2x3x4xf32>, tensor<2x2x4xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    "func.return"(%464) : (tensor<2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3x4x2x2xf32>, tensor<2x2x4x2x2xf32>, tensor<2x3x2x2x2xf32>) -> tensor<2x3x2x2x2xf32>, sym_name = "named_batch_mmt4d"}> ({
  ^bb0(%arg1098: tensor<2x3x4x2x2xf32>, %arg1099: tensor<2x2x4x2x2xf32>, %arg1100: tensor<2x3x2x2x2xf32>):
    %461 = "linalg.batch_mmt4d"(%arg1098, %arg1099, %arg1100) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1101: f32, %arg1102: f32, %arg1103: f32):
      %462 = "arith.mulf"(%arg1101, %arg1102) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %463 = "arith.addf"(%arg1103, %462) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%463) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map39, #map40, #map41]} : (tensor<2x3x4x2x2xf32>, tensor<2x2x4x2x2xf32>, tensor<2x3x2x2x2xf32>) -> tensor<2x3x2x2x2xf32>
    "func.return"(%461) : (tensor<2x3x2x2x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3x4xf32>, tensor<2x4x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>, sym_name = "named_batch_reduce_matmul"}> ({
  ^bb0(%arg1092: tensor<2x3x4xf32>, %arg1093: tensor<2x4x2xf32>, %arg1094: tensor<3x2xf32>):
    %458 = "linalg.batch_reduce_matmul"(%arg1092, %arg1093, %arg1094) <{indexing_maps = [#map37, #map8, #map9], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1095: f32, %arg1096: f32, %arg1097: f32):
      %459 = "arith.mulf"(%arg1095, %arg1096) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %460 = "arith.addf"(%arg1097, %459) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%460) : (f32) -> ()
    }) : (tensor<2x3x4xf32>, tensor<2x4x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
    "func.return"(%458) : (tensor<3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xf32>, tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_conv_1d"}> ({
  ^bb0(%arg1086: tensor<4xf32>, %arg1087: tensor<2xf32>, %arg1088: tensor<3xf32>):
    %455 = "linalg.conv_1d"(%arg1086, %arg1087, %arg1088) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1089: f32, %arg1090: f32, %arg1091: f32):
      %456 = "arith.mulf"(%arg1089, %arg1090) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %457 = "arith.addf"(%arg1091, %456) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%457) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map18, #map30, #map11]} : (tensor<4xf32>, tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%455) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4x4xf32>, tensor<3x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>, sym_name = "named_conv_2d"}> ({
  ^bb0(%arg1080: tensor<4x4xf32>, %arg1081: tensor<3x2xf32>, %arg1082: tensor<2x3xf32>):
    %452 = "linalg.conv_2d"(%arg1080, %arg1081, %arg1082) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1083: f32, %arg1084: f32, %arg1085: f32):
      %453 = "arith.mulf"(%arg1083, %arg1084) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %454 = "arith.addf"(%arg1085, %453) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%454) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map42, #map43, #map44]} : (tensor<4x4xf32>, tensor<3x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    "func.return"(%452) : (tensor<2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4x4xf32>, tensor<2x3x2xf32>, tensor<1x2x3xf32>) -> tensor<1x2x3xf32>, sym_name = "named_conv_3d"}> ({
  ^bb0(%arg1074: tensor<2x4x4xf32>, %arg1075: tensor<2x3x2xf32>, %arg1076: tensor<1x2x3xf32>):
    %449 = "linalg.conv_3d"(%arg1074, %arg1075, %arg1076) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1077: f32, %arg1078: f32, %arg1079: f32):
      %450 = "arith.mulf"(%arg1077, %arg1078) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %451 = "arith.addf"(%arg1079, %450) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%451) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map45, #map46, #map47]} : (tensor<2x4x4xf32>, tensor<2x3x2xf32>, tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
    "func.return"(%449) : (tensor<1x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6xf32>, tensor<3x2x2xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>, sym_name = "named_conv_1d_ncw_fcw"}> ({
  ^bb0(%arg1068: tensor<2x2x6xf32>, %arg1069: tensor<3x2x2xf32>, %arg1070: tensor<2x3x3xf32>):
    %446 = "linalg.conv_1d_ncw_fcw"(%arg1068, %arg1069, %arg1070) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg1071: f32, %arg1072: f32, %arg1073: f32):
      %447 = "arith.mulf"(%arg1071, %arg1072) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %448 = "arith.addf"(%arg1073, %447) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%448) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map48, #map49, #map50]} : (tensor<2x2x6xf32>, tensor<3x2x2xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
    "func.return"(%446) : (tensor<2x3x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6x2xf32>, tensor<2x2x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>, sym_name = "named_conv_1d_nwc_wcf"}> ({
  ^bb0(%arg1062: tensor<2x6x2xf32>, %arg1063: tensor<2x2x3xf32>, %arg1064: tensor<2x3x3xf32>):
    %443 = "linalg.conv_1d_nwc_wcf"(%arg1062, %arg1063, %arg1064) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg1065: f32, %arg1066: f32, %arg1067: f32):
      %444 = "arith.mulf"(%arg1065, %arg1066) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %445 = "arith.addf"(%arg1067, %444) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%445) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map51, #map52, #map50]} : (tensor<2x6x2xf32>, tensor<2x2x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
    "func.return"(%443) : (tensor<2x3x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x5x5xf32>, tensor<3x2x3x2xf32>, tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32>, sym_name = "named_conv_2d_nchw_fchw"}> ({
  ^bb0(%arg1056: tensor<2x2x5x5xf32>, %arg1057: tensor<3x2x3x2xf32>, %arg1058: tensor<2x3x2x3xf32>):
    %440 = "linalg.conv_2d_nchw_fchw"(%arg1056, %arg1057, %arg1058) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg1059: f32, %arg1060: f32, %arg1061: f32):
      %441 = "arith.mulf"(%arg1059, %arg1060) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %442 = "arith.addf"(%arg1061, %441) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%442) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map53, #map54, #map55]} : (tensor<2x2x5x5xf32>, tensor<3x2x3x2xf32>, tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32>
    "func.return"(%440) : (tensor<2x3x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xf32>, tensor<3x3x2x2xf32>, tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>, sym_name = "named_conv_2d_nhwc_fhwc"}> ({
  ^bb0(%arg1050: tensor<2x5x5x2xf32>, %arg1051: tensor<3x3x2x2xf32>, %arg1052: tensor<2x2x3x3xf32>):
    %437 = "linalg.conv_2d_nhwc_fhwc"(%arg1050, %arg1051, %arg1052) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg1053: f32, %arg1054: f32, %arg1055: f32):
      %438 = "arith.mulf"(%arg1053, %arg1054) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %439 = "arith.addf"(%arg1055, %438) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%439) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map56, #map57, #map55]} : (tensor<2x5x5x2xf32>, tensor<3x3x2x2xf32>, tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
    "func.return"(%437) : (tensor<2x2x3x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xf32>, tensor<3x2x2x3xf32>, tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>, sym_name = "named_conv_2d_nhwc_hwcf"}> ({
  ^bb0(%arg1044: tensor<2x5x5x2xf32>, %arg1045: tensor<3x2x2x3xf32>, %arg1046: tensor<2x2x3x3xf32>):
    %434 = "linalg.conv_2d_nhwc_hwcf"(%arg1044, %arg1045, %arg1046) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg1047: f32, %arg1048: f32, %arg1049: f32):
      %435 = "arith.mulf"(%arg1047, %arg1048) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %436 = "arith.addf"(%arg1049, %435) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%436) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map56, #map58, #map55]} : (tensor<2x5x5x2xf32>, tensor<3x2x2x3xf32>, tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
    "func.return"(%434) : (tensor<2x2x3x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x2x5x5xf32>, tensor<3x2x2x3x2xf32>, tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>, sym_name = "named_conv_2d_ngchw_fgchw"}> ({
  ^bb0(%arg1038: tensor<2x2x2x5x5xf32>, %arg1039: tensor<3x2x2x3x2xf32>, %arg1040: tensor<2x2x3x2x3xf32>):
    %431 = "linalg.conv_2d_ngchw_fgchw"(%arg1038, %arg1039, %arg1040) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg1041: f32, %arg1042: f32, %arg1043: f32):
      %432 = "arith.mulf"(%arg1041, %arg1042) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %433 = "arith.addf"(%arg1043, %432) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%433) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map59, #map60, #map61]} : (tensor<2x2x2x5x5xf32>, tensor<3x2x2x3x2xf32>, tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>
    "func.return"(%431) : (tensor<2x2x3x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x2x5x5xf32>, tensor<2x3x2x3x2xf32>, tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>, sym_name = "named_conv_2d_ngchw_gfchw"}> ({
  ^bb0(%arg1032: tensor<2x2x2x5x5xf32>, %arg1033: tensor<2x3x2x3x2xf32>, %arg1034: tensor<2x2x3x2x3xf32>):
    %428 = "linalg.conv_2d_ngchw_gfchw"(%arg1032, %arg1033, %arg1034) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg1035: f32, %arg1036: f32, %arg1037: f32):
      %429 = "arith.mulf"(%arg1035, %arg1036) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %430 = "arith.addf"(%arg1037, %429) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%430) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map59, #map62, #map61]} : (tensor<2x2x2x5x5xf32>, tensor<2x3x2x3x2xf32>, tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>
    "func.return"(%428) : (tensor<2x2x3x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2x2xf32>, tensor<2x3x3x2x2xf32>, tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>, sym_name = "named_conv_2d_nhwgc_gfhwc"}> ({
  ^bb0(%arg1026: tensor<2x5x5x2x2xf32>, %arg1027: tensor<2x3x3x2x2xf32>, %arg1028: tensor<2x2x3x2x3xf32>):
    %425 = "linalg.conv_2d_nhwgc_gfhwc"(%arg1026, %arg1027, %arg1028) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg1029: f32, %arg1030: f32, %arg1031: f32):
      %426 = "arith.mulf"(%arg1029, %arg1030) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %427 = "arith.addf"(%arg1031, %426) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%427) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map63, #map64, #map61]} : (tensor<2x5x5x2x2xf32>, tensor<2x3x3x2x2xf32>, tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>
    "func.return"(%425) : (tensor<2x2x3x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x2x6x7xf32>, tensor<3x2x2x3x2xf32>, tensor<2x3x1x2x3xf32>) -> tensor<2x3x1x2x3xf32>, sym_name = "named_conv_3d_ncdhw_fcdhw"}> ({
  ^bb0(%arg1020: tensor<2x2x2x6x7xf32>, %arg1021: tensor<3x2x2x3x2xf32>, %arg1022: tensor<2x3x1x2x3xf32>):
    %422 = "linalg.conv_3d_ncdhw_fcdhw"(%arg1020, %arg1021, %arg1022) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg1023: f32, %arg1024: f32, %arg1025: f32):
      %423 = "arith.mulf"(%arg1023, %arg1024) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %424 = "arith.addf"(%arg1025, %423) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%424) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map65, #map66, #map67]} : (tensor<2x2x2x6x7xf32>, tensor<3x2x2x3x2xf32>, tensor<2x3x1x2x3xf32>) -> tensor<2x3x1x2x3xf32>
    "func.return"(%422) : (tensor<2x3x1x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6x7x2xf32>, tensor<2x3x2x2x3xf32>, tensor<2x1x2x3x3xf32>) -> tensor<2x1x2x3x3xf32>, sym_name = "named_conv_3d_ndhwc_dhwcf"}> ({
  ^bb0(%arg1014: tensor<2x2x6x7x2xf32>, %arg1015: tensor<2x3x2x2x3xf32>, %arg1016: tensor<2x1x2x3x3xf32>):
    %419 = "linalg.conv_3d_ndhwc_dhwcf"(%arg1014, %arg1015, %arg1016) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg1017: f32, %arg1018: f32, %arg1019: f32):
      %420 = "arith.mulf"(%arg1017, %arg1018) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %421 = "arith.addf"(%arg1019, %420) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%421) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map68, #map69, #map67]} : (tensor<2x2x6x7x2xf32>, tensor<2x3x2x2x3xf32>, tensor<2x1x2x3x3xf32>) -> tensor<2x1x2x3x3xf32>
    "func.return"(%419) : (tensor<2x1x2x3x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6xf32>, tensor<2x2xf32>, tensor<2x2x3xf32>) -> tensor<2x2x3xf32>, sym_name = "named_depthwise_conv_1d_ncw_cw"}> ({
  ^bb0(%arg1008: tensor<2x2x6xf32>, %arg1009: tensor<2x2xf32>, %arg1010: tensor<2x2x3xf32>):
    %416 = "linalg.depthwise_conv_1d_ncw_cw"(%arg1008, %arg1009, %arg1010) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg1011: f32, %arg1012: f32, %arg1013: f32):
      %417 = "arith.mulf"(%arg1011, %arg1012) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %418 = "arith.addf"(%arg1013, %417) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%418) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map70, #map43, #map71]} : (tensor<2x2x6xf32>, tensor<2x2xf32>, tensor<2x2x3xf32>) -> tensor<2x2x3xf32>
    "func.return"(%416) : (tensor<2x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6x2xf32>, tensor<2x2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>, sym_name = "named_depthwise_conv_1d_nwc_wc"}> ({
  ^bb0(%arg1002: tensor<2x6x2xf32>, %arg1003: tensor<2x2xf32>, %arg1004: tensor<2x3x2xf32>):
    %413 = "linalg.depthwise_conv_1d_nwc_wc"(%arg1002, %arg1003, %arg1004) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg1005: f32, %arg1006: f32, %arg1007: f32):
      %414 = "arith.mulf"(%arg1005, %arg1006) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %415 = "arith.addf"(%arg1007, %414) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%415) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map72, #map6, #map7]} : (tensor<2x6x2xf32>, tensor<2x2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    "func.return"(%413) : (tensor<2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6x2xf32>, tensor<2x2x3xf32>, tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32>, sym_name = "named_depthwise_conv_1d_nwc_wcm"}> ({
  ^bb0(%arg996: tensor<2x6x2xf32>, %arg997: tensor<2x2x3xf32>, %arg998: tensor<2x3x2x3xf32>):
    %410 = "linalg.depthwise_conv_1d_nwc_wcm"(%arg996, %arg997, %arg998) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg999: f32, %arg1000: f32, %arg1001: f32):
      %411 = "arith.mulf"(%arg999, %arg1000) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %412 = "arith.addf"(%arg1001, %411) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%412) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map73, #map74, #map75]} : (tensor<2x6x2xf32>, tensor<2x2x3xf32>, tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32>
    "func.return"(%410) : (tensor<2x3x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x5x5xf32>, tensor<2x3x2xf32>, tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>, sym_name = "named_depthwise_conv_2d_nchw_chw"}> ({
  ^bb0(%arg990: tensor<2x2x5x5xf32>, %arg991: tensor<2x3x2xf32>, %arg992: tensor<2x2x2x3xf32>):
    %407 = "linalg.depthwise_conv_2d_nchw_chw"(%arg990, %arg991, %arg992) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg993: f32, %arg994: f32, %arg995: f32):
      %408 = "arith.mulf"(%arg993, %arg994) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %409 = "arith.addf"(%arg995, %408) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%409) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map76, #map46, #map77]} : (tensor<2x2x5x5xf32>, tensor<2x3x2xf32>, tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>
    "func.return"(%407) : (tensor<2x2x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xf32>, tensor<3x2x2xf32>, tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>, sym_name = "named_depthwise_conv_2d_nhwc_hwc"}> ({
  ^bb0(%arg984: tensor<2x5x5x2xf32>, %arg985: tensor<3x2x2xf32>, %arg986: tensor<2x2x3x2xf32>):
    %404 = "linalg.depthwise_conv_2d_nhwc_hwc"(%arg984, %arg985, %arg986) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg987: f32, %arg988: f32, %arg989: f32):
      %405 = "arith.mulf"(%arg987, %arg988) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %406 = "arith.addf"(%arg989, %405) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%406) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map78, #map79, #map15]} : (tensor<2x5x5x2xf32>, tensor<3x2x2xf32>, tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    "func.return"(%404) : (tensor<2x2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xf32>, tensor<3x2x2x3xf32>, tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>, sym_name = "named_depthwise_conv_2d_nhwc_hwcm"}> ({
  ^bb0(%arg978: tensor<2x5x5x2xf32>, %arg979: tensor<3x2x2x3xf32>, %arg980: tensor<2x2x3x2x3xf32>):
    %401 = "linalg.depthwise_conv_2d_nhwc_hwcm"(%arg978, %arg979, %arg980) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg981: f32, %arg982: f32, %arg983: f32):
      %402 = "arith.mulf"(%arg981, %arg982) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %403 = "arith.addf"(%arg983, %402) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%403) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map80, #map81, #map82]} : (tensor<2x5x5x2xf32>, tensor<3x2x2x3xf32>, tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>
    "func.return"(%401) : (tensor<2x2x3x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x2x6x7xf32>, tensor<2x2x3x2xf32>, tensor<2x2x1x2x3xf32>) -> tensor<2x2x1x2x3xf32>, sym_name = "named_depthwise_conv_3d_ncdhw_cdhw"}> ({
  ^bb0(%arg972: tensor<2x2x2x6x7xf32>, %arg973: tensor<2x2x3x2xf32>, %arg974: tensor<2x2x1x2x3xf32>):
    %398 = "linalg.depthwise_conv_3d_ncdhw_cdhw"(%arg972, %arg973, %arg974) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg975: f32, %arg976: f32, %arg977: f32):
      %399 = "arith.mulf"(%arg975, %arg976) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %400 = "arith.addf"(%arg977, %399) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%400) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map83, #map84, #map85]} : (tensor<2x2x2x6x7xf32>, tensor<2x2x3x2xf32>, tensor<2x2x1x2x3xf32>) -> tensor<2x2x1x2x3xf32>
    "func.return"(%398) : (tensor<2x2x1x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6x7x2xf32>, tensor<2x3x2x2xf32>, tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>, sym_name = "named_depthwise_conv_3d_ndhwc_dhwc"}> ({
  ^bb0(%arg966: tensor<2x2x6x7x2xf32>, %arg967: tensor<2x3x2x2xf32>, %arg968: tensor<2x1x2x3x2xf32>):
    %395 = "linalg.depthwise_conv_3d_ndhwc_dhwc"(%arg966, %arg967, %arg968) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg969: f32, %arg970: f32, %arg971: f32):
      %396 = "arith.mulf"(%arg969, %arg970) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %397 = "arith.addf"(%arg971, %396) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%397) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map86, #map87, #map88]} : (tensor<2x2x6x7x2xf32>, tensor<2x3x2x2xf32>, tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>
    "func.return"(%395) : (tensor<2x1x2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6x7x2xf32>, tensor<2x3x2x2x3xf32>, tensor<2x1x2x3x2x3xf32>) -> tensor<2x1x2x3x2x3xf32>, sym_name = "named_depthwise_conv_3d_ndhwc_dhwcm"}> ({
  ^bb0(%arg960: tensor<2x2x6x7x2xf32>, %arg961: tensor<2x3x2x2x3xf32>, %arg962: tensor<2x1x2x3x2x3xf32>):
    %392 = "linalg.depthwise_conv_3d_ndhwc_dhwcm"(%arg960, %arg961, %arg962) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg963: f32, %arg964: f32, %arg965: f32):
      %393 = "arith.mulf"(%arg963, %arg964) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %394 = "arith.addf"(%arg965, %393) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%394) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map68, #map69, #map89]} : (tensor<2x2x6x7x2xf32>, tensor<2x3x2x2x3xf32>, tensor<2x1x2x3x2x3xf32>) -> tensor<2x1x2x3x2x3xf32>
    "func.return"(%392) : (tensor<2x1x2x3x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x5x5xi8>, tensor<3x2x3x2xi8>, i32, i32, tensor<2x3x2x3xi32>) -> tensor<2x3x2x3xi32>, sym_name = "named_conv_2d_nchw_fchw_q"}> ({
  ^bb0(%arg950: tensor<2x2x5x5xi8>, %arg951: tensor<3x2x3x2xi8>, %arg952: i32, %arg953: i32, %arg954: tensor<2x3x2x3xi32>):
    %385 = "linalg.conv_2d_nchw_fchw_q"(%arg950, %arg951, %arg952, %arg953, %arg954) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg955: i8, %arg956: i8, %arg957: i32, %arg958: i32, %arg959: i32):
      %386 = "arith.extsi"(%arg955) : (i8) -> i32
      %387 = "arith.subi"(%386, %arg957) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %388 = "arith.extsi"(%arg956) : (i8) -> i32
      %389 = "arith.subi"(%388, %arg958) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %390 = "arith.muli"(%387, %389) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %391 = "arith.addi"(%arg959, %390) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%391) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map53, #map54, #map90, #map90, #map55]} : (tensor<2x2x5x5xi8>, tensor<3x2x3x2xi8>, i32, i32, tensor<2x3x2x3xi32>) -> tensor<2x3x2x3xi32>
    "func.return"(%385) : (tensor<2x3x2x3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xi8>, tensor<3x3x2x2xi8>, i32, i32, tensor<2x2x3x3xi32>) -> tensor<2x2x3x3xi32>, sym_name = "named_conv_2d_nhwc_fhwc_q"}> ({
  ^bb0(%arg940: tensor<2x5x5x2xi8>, %arg941: tensor<3x3x2x2xi8>, %arg942: i32, %arg943: i32, %arg944: tensor<2x2x3x3xi32>):
    %378 = "linalg.conv_2d_nhwc_fhwc_q"(%arg940, %arg941, %arg942, %arg943, %arg944) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg945: i8, %arg946: i8, %arg947: i32, %arg948: i32, %arg949: i32):
      %379 = "arith.extsi"(%arg945) : (i8) -> i32
      %380 = "arith.subi"(%379, %arg947) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %381 = "arith.extsi"(%arg946) : (i8) -> i32
      %382 = "arith.subi"(%381, %arg948) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %383 = "arith.muli"(%380, %382) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %384 = "arith.addi"(%arg949, %383) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%384) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map56, #map57, #map90, #map90, #map55]} : (tensor<2x5x5x2xi8>, tensor<3x3x2x2xi8>, i32, i32, tensor<2x2x3x3xi32>) -> tensor<2x2x3x3xi32>
    "func.return"(%378) : (tensor<2x2x3x3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xi8>, tensor<3x2x2x3xi8>, i32, i32, tensor<2x2x3x3xi32>) -> tensor<2x2x3x3xi32>, sym_name = "named_conv_2d_nhwc_hwcf_q"}> ({
  ^bb0(%arg930: tensor<2x5x5x2xi8>, %arg931: tensor<3x2x2x3xi8>, %arg932: i32, %arg933: i32, %arg934: tensor<2x2x3x3xi32>):
    %371 = "linalg.conv_2d_nhwc_hwcf_q"(%arg930, %arg931, %arg932, %arg933, %arg934) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg935: i8, %arg936: i8, %arg937: i32, %arg938: i32, %arg939: i32):
      %372 = "arith.extsi"(%arg935) : (i8) -> i32
      %373 = "arith.subi"(%372, %arg937) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %374 = "arith.extsi"(%arg936) : (i8) -> i32
      %375 = "arith.subi"(%374, %arg938) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %376 = "arith.muli"(%373, %375) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %377 = "arith.addi"(%arg939, %376) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%377) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map56, #map58, #map90, #map90, #map55]} : (tensor<2x5x5x2xi8>, tensor<3x2x2x3xi8>, i32, i32, tensor<2x2x3x3xi32>) -> tensor<2x2x3x3xi32>
    "func.return"(%371) : (tensor<2x2x3x3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x2x5x5xi8>, tensor<2x3x2x3x2xi8>, i32, i32, tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>, sym_name = "named_conv_2d_ngchw_gfchw_q"}> ({
  ^bb0(%arg920: tensor<2x2x2x5x5xi8>, %arg921: tensor<2x3x2x3x2xi8>, %arg922: i32, %arg923: i32, %arg924: tensor<2x2x3x2x3xi32>):
    %364 = "linalg.conv_2d_ngchw_gfchw_q"(%arg920, %arg921, %arg922, %arg923, %arg924) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg925: i8, %arg926: i8, %arg927: i32, %arg928: i32, %arg929: i32):
      %365 = "arith.extsi"(%arg925) : (i8) -> i32
      %366 = "arith.subi"(%365, %arg927) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %367 = "arith.extsi"(%arg926) : (i8) -> i32
      %368 = "arith.subi"(%367, %arg928) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %369 = "arith.muli"(%366, %368) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %370 = "arith.addi"(%arg929, %369) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%370) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map59, #map62, #map91, #map91, #map61]} : (tensor<2x2x2x5x5xi8>, tensor<2x3x2x3x2xi8>, i32, i32, tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>
    "func.return"(%364) : (tensor<2x2x3x2x3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2x2xi8>, tensor<2x3x3x2x2xi8>, i32, i32, tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>, sym_name = "named_conv_2d_nhwgc_gfhwc_q"}> ({
  ^bb0(%arg910: tensor<2x5x5x2x2xi8>, %arg911: tensor<2x3x3x2x2xi8>, %arg912: i32, %arg913: i32, %arg914: tensor<2x2x3x2x3xi32>):
    %357 = "linalg.conv_2d_nhwgc_gfhwc_q"(%arg910, %arg911, %arg912, %arg913, %arg914) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg915: i8, %arg916: i8, %arg917: i32, %arg918: i32, %arg919: i32):
      %358 = "arith.extsi"(%arg915) : (i8) -> i32
      %359 = "arith.subi"(%358, %arg917) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %360 = "arith.extsi"(%arg916) : (i8) -> i32
      %361 = "arith.subi"(%360, %arg918) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %362 = "arith.muli"(%359, %361) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %363 = "arith.addi"(%arg919, %362) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%363) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map63, #map64, #map91, #map91, #map61]} : (tensor<2x5x5x2x2xi8>, tensor<2x3x3x2x2xi8>, i32, i32, tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>
    "func.return"(%357) : (tensor<2x2x3x2x3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6x7x2xi8>, tensor<2x3x2x2x3xi8>, i32, i32, tensor<2x1x2x3x3xi32>) -> tensor<2x1x2x3x3xi32>, sym_name = "named_conv_3d_ndhwc_dhwcf_q"}> ({
  ^bb0(%arg900: tensor<2x2x6x7x2xi8>, %arg901: tensor<2x3x2x2x3xi8>, %arg902: i32, %arg903: i32, %arg904: tensor<2x1x2x3x3xi32>):
    %350 = "linalg.conv_3d_ndhwc_dhwcf_q"(%arg900, %arg901, %arg902, %arg903, %arg904) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg905: i8, %arg906: i8, %arg907: i32, %arg908: i32, %arg909: i32):
      %351 = "arith.extsi"(%arg905) : (i8) -> i32
      %352 = "arith.subi"(%351, %arg907) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %353 = "arith.extsi"(%arg906) : (i8) -> i32
      %354 = "arith.subi"(%353, %arg908) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %355 = "arith.muli"(%352, %354) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %356 = "arith.addi"(%arg909, %355) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%356) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map68, #map69, #map92, #map92, #map67]} : (tensor<2x2x6x7x2xi8>, tensor<2x3x2x2x3xi8>, i32, i32, tensor<2x1x2x3x3xi32>) -> tensor<2x1x2x3x3xi32>
    "func.return"(%350) : (tensor<2x1x2x3x3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xi8>, tensor<3x2x2xi8>, i32, i32, tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>, sym_name = "named_depthwise_conv_2d_nhwc_hwc_q"}> ({
  ^bb0(%arg890: tensor<2x5x5x2xi8>, %arg891: tensor<3x2x2xi8>, %arg892: i32, %arg893: i32, %arg894: tensor<2x2x3x2xi32>):
    %343 = "linalg.depthwise_conv_2d_nhwc_hwc_q"(%arg890, %arg891, %arg892, %arg893, %arg894) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg895: i8, %arg896: i8, %arg897: i32, %arg898: i32, %arg899: i32):
      %344 = "arith.extsi"(%arg895) : (i8) -> i32
      %345 = "arith.subi"(%344, %arg897) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %346 = "arith.extsi"(%arg896) : (i8) -> i32
      %347 = "arith.subi"(%346, %arg898) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %348 = "arith.muli"(%345, %347) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %349 = "arith.addi"(%arg899, %348) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%349) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map78, #map79, #map93, #map93, #map15]} : (tensor<2x5x5x2xi8>, tensor<3x2x2xi8>, i32, i32, tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>
    "func.return"(%343) : (tensor<2x2x3x2xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xi8>, tensor<3x2x2x3xi8>, i32, i32, tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>, sym_name = "named_depthwise_conv_2d_nhwc_hwcm_q"}> ({
  ^bb0(%arg880: tensor<2x5x5x2xi8>, %arg881: tensor<3x2x2x3xi8>, %arg882: i32, %arg883: i32, %arg884: tensor<2x2x3x2x3xi32>):
    %336 = "linalg.depthwise_conv_2d_nhwc_hwcm_q"(%arg880, %arg881, %arg882, %arg883, %arg884) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg885: i8, %arg886: i8, %arg887: i32, %arg888: i32, %arg889: i32):
      %337 = "arith.extsi"(%arg885) : (i8) -> i32
      %338 = "arith.subi"(%337, %arg887) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %339 = "arith.extsi"(%arg886) : (i8) -> i32
      %340 = "arith.subi"(%339, %arg888) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %341 = "arith.muli"(%338, %340) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %342 = "arith.addi"(%arg889, %341) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%342) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map80, #map81, #map90, #map90, #map82]} : (tensor<2x5x5x2xi8>, tensor<3x2x2x3xi8>, i32, i32, tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>
    "func.return"(%336) : (tensor<2x2x3x2x3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3x4xi8>, tensor<4x2xi8>, i32, i32, tensor<3x2xi32>) -> tensor<3x2xi32>, sym_name = "named_quantized_matmul"}> ({
  ^bb0(%arg870: tensor<3x4xi8>, %arg871: tensor<4x2xi8>, %arg872: i32, %arg873: i32, %arg874: tensor<3x2xi32>):
    %329 = "linalg.quantized_matmul"(%arg870, %arg871, %arg872, %arg873, %arg874) <{operandSegmentSizes = array<i32: 4, 1>}> ({
    ^bb0(%arg875: i8, %arg876: i8, %arg877: i32, %arg878: i32, %arg879: i32):
      %330 = "arith.extsi"(%arg875) : (i8) -> i32
      %331 = "arith.subi"(%330, %arg877) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %332 = "arith.extsi"(%arg876) : (i8) -> i32
      %333 = "arith.subi"(%332, %arg878) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %334 = "arith.muli"(%331, %333) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %335 = "arith.addi"(%arg879, %334) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%335) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map12, #map4, #map94, #map94, #map2]} : (tensor<3x4xi8>, tensor<4x2xi8>, i32, i32, tensor<3x2xi32>) -> tensor<3x2xi32>
    "func.return"(%329) : (tensor<3x2xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3x4xi8>, tensor<2x4x2xi8>, i32, i32, tensor<2x3x2xi32>) -> tensor<2x3x2xi32>, sym_name = "named_quantized_batch_matmul"}> ({
  ^bb0(%arg860: tensor<2x3x4xi8>, %arg861: tensor<2x4x2xi8>, %arg862: i32, %arg863: i32, %arg864: tensor<2x3x2xi32>):
    %322 = "linalg.quantized_batch_matmul"(%arg860, %arg861, %arg862, %arg863, %arg864) <{operandSegmentSizes = array<i32: 4, 1>}> ({
    ^bb0(%arg865: i8, %arg866: i8, %arg867: i32, %arg868: i32, %arg869: i32):
      %323 = "arith.extsi"(%arg865) : (i8) -> i32
      %324 = "arith.subi"(%323, %arg867) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %325 = "arith.extsi"(%arg866) : (i8) -> i32
      %326 = "arith.subi"(%325, %arg868) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %327 = "arith.muli"(%324, %326) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %328 = "arith.addi"(%arg869, %327) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%328) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map37, #map8, #map95, #map95, #map7]} : (tensor<2x3x4xi8>, tensor<2x4x2xi8>, i32, i32, tensor<2x3x2xi32>) -> tensor<2x3x2xi32>
    "func.return"(%322) : (tensor<2x3x2xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6xf32>, tensor<2xf32>, tensor<2x2x3xf32>) -> tensor<2x2x3xf32>, sym_name = "named_pooling_ncw_sum"}> ({
  ^bb0(%arg854: tensor<2x2x6xf32>, %arg855: tensor<2xf32>, %arg856: tensor<2x2x3xf32>):
    %320 = "linalg.pooling_ncw_sum"(%arg854, %arg855, %arg856) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg857: f32, %arg858: f32, %arg859: f32):
      %321 = "arith.addf"(%arg859, %arg857) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%321) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map96, #map97, #map7]} : (tensor<2x2x6xf32>, tensor<2xf32>, tensor<2x2x3xf32>) -> tensor<2x2x3xf32>
    "func.return"(%320) : (tensor<2x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6xf32>, tensor<2xf32>, tensor<2x2x3xf32>) -> tensor<2x2x3xf32>, sym_name = "named_pooling_ncw_max"}> ({
  ^bb0(%arg848: tensor<2x2x6xf32>, %arg849: tensor<2xf32>, %arg850: tensor<2x2x3xf32>):
    %318 = "linalg.pooling_ncw_max"(%arg848, %arg849, %arg850) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg851: f32, %arg852: f32, %arg853: f32):
      %319 = "arith.maximumf"(%arg853, %arg851) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%319) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map96, #map97, #map7]} : (tensor<2x2x6xf32>, tensor<2xf32>, tensor<2x2x3xf32>) -> tensor<2x2x3xf32>
    "func.return"(%318) : (tensor<2x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6x2xf32>, tensor<2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>, sym_name = "named_pooling_nwc_sum"}> ({
  ^bb0(%arg842: tensor<2x6x2xf32>, %arg843: tensor<2xf32>, %arg844: tensor<2x3x2xf32>):
    %316 = "linalg.pooling_nwc_sum"(%arg842, %arg843, %arg844) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg845: f32, %arg846: f32, %arg847: f32):
      %317 = "arith.addf"(%arg847, %arg845) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%317) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map72, #map97, #map7]} : (tensor<2x6x2xf32>, tensor<2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    "func.return"(%316) : (tensor<2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6x2xf32>, tensor<2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>, sym_name = "named_pooling_nwc_max"}> ({
  ^bb0(%arg836: tensor<2x6x2xf32>, %arg837: tensor<2xf32>, %arg838: tensor<2x3x2xf32>):
    %314 = "linalg.pooling_nwc_max"(%arg836, %arg837, %arg838) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg839: f32, %arg840: f32, %arg841: f32):
      %315 = "arith.maximumf"(%arg841, %arg839) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%315) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map72, #map97, #map7]} : (tensor<2x6x2xf32>, tensor<2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    "func.return"(%314) : (tensor<2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6x2xf32>, tensor<2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>, sym_name = "named_pooling_nwc_min"}> ({
  ^bb0(%arg830: tensor<2x6x2xf32>, %arg831: tensor<2xf32>, %arg832: tensor<2x3x2xf32>):
    %312 = "linalg.pooling_nwc_min"(%arg830, %arg831, %arg832) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg833: f32, %arg834: f32, %arg835: f32):
      %313 = "arith.minimumf"(%arg835, %arg833) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%313) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map72, #map97, #map7]} : (tensor<2x6x2xf32>, tensor<2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    "func.return"(%312) : (tensor<2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6x2xi32>, tensor<2xi32>, tensor<2x3x2xi32>) -> tensor<2x3x2xi32>, sym_name = "named_pooling_nwc_max_unsigned"}> ({
  ^bb0(%arg824: tensor<2x6x2xi32>, %arg825: tensor<2xi32>, %arg826: tensor<2x3x2xi32>):
    %310 = "linalg.pooling_nwc_max_unsigned"(%arg824, %arg825, %arg826) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg827: i32, %arg828: i32, %arg829: i32):
      %311 = "arith.maxui"(%arg829, %arg827) : (i32, i32) -> i32
      "linalg.yield"(%311) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map72, #map97, #map7]} : (tensor<2x6x2xi32>, tensor<2xi32>, tensor<2x3x2xi32>) -> tensor<2x3x2xi32>
    "func.return"(%310) : (tensor<2x3x2xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6x2xi32>, tensor<2xi32>, tensor<2x3x2xi32>) -> tensor<2x3x2xi32>, sym_name = "named_pooling_nwc_min_unsigned"}> ({
  ^bb0(%arg818: tensor<2x6x2xi32>, %arg819: tensor<2xi32>, %arg820: tensor<2x3x2xi32>):
    %308 = "linalg.pooling_nwc_min_unsigned"(%arg818, %arg819, %arg820) <{dilations = dense<1> : tensor<1xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg821: i32, %arg822: i32, %arg823: i32):
      %309 = "arith.minui"(%arg823, %arg821) : (i32, i32) -> i32
      "linalg.yield"(%309) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map72, #map97, #map7]} : (tensor<2x6x2xi32>, tensor<2xi32>, tensor<2x3x2xi32>) -> tensor<2x3x2xi32>
    "func.return"(%308) : (tensor<2x3x2xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x5x5xf32>, tensor<3x2xf32>, tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>, sym_name = "named_pooling_nchw_sum"}> ({
  ^bb0(%arg812: tensor<2x2x5x5xf32>, %arg813: tensor<3x2xf32>, %arg814: tensor<2x2x2x3xf32>):
    %306 = "linalg.pooling_nchw_sum"(%arg812, %arg813, %arg814) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg815: f32, %arg816: f32, %arg817: f32):
      %307 = "arith.addf"(%arg817, %arg815) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%307) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map98, #map14, #map15]} : (tensor<2x2x5x5xf32>, tensor<3x2xf32>, tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>
    "func.return"(%306) : (tensor<2x2x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x5x5xf32>, tensor<3x2xf32>, tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>, sym_name = "named_pooling_nchw_max"}> ({
  ^bb0(%arg806: tensor<2x2x5x5xf32>, %arg807: tensor<3x2xf32>, %arg808: tensor<2x2x2x3xf32>):
    %304 = "linalg.pooling_nchw_max"(%arg806, %arg807, %arg808) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg809: f32, %arg810: f32, %arg811: f32):
      %305 = "arith.maximumf"(%arg811, %arg809) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%305) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map98, #map14, #map15]} : (tensor<2x2x5x5xf32>, tensor<3x2xf32>, tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>
    "func.return"(%304) : (tensor<2x2x2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xf32>, tensor<3x2xf32>, tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>, sym_name = "named_pooling_nhwc_sum"}> ({
  ^bb0(%arg800: tensor<2x5x5x2xf32>, %arg801: tensor<3x2xf32>, %arg802: tensor<2x2x3x2xf32>):
    %302 = "linalg.pooling_nhwc_sum"(%arg800, %arg801, %arg802) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg803: f32, %arg804: f32, %arg805: f32):
      %303 = "arith.addf"(%arg805, %arg803) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%303) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map78, #map14, #map15]} : (tensor<2x5x5x2xf32>, tensor<3x2xf32>, tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    "func.return"(%302) : (tensor<2x2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xf32>, tensor<3x2xf32>, tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>, sym_name = "named_pooling_nhwc_max"}> ({
  ^bb0(%arg794: tensor<2x5x5x2xf32>, %arg795: tensor<3x2xf32>, %arg796: tensor<2x2x3x2xf32>):
    %300 = "linalg.pooling_nhwc_max"(%arg794, %arg795, %arg796) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg797: f32, %arg798: f32, %arg799: f32):
      %301 = "arith.maximumf"(%arg799, %arg797) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%301) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map78, #map14, #map15]} : (tensor<2x5x5x2xf32>, tensor<3x2xf32>, tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    "func.return"(%300) : (tensor<2x2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xf32>, tensor<3x2xf32>, tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>, sym_name = "named_pooling_nhwc_min"}> ({
  ^bb0(%arg788: tensor<2x5x5x2xf32>, %arg789: tensor<3x2xf32>, %arg790: tensor<2x2x3x2xf32>):
    %298 = "linalg.pooling_nhwc_min"(%arg788, %arg789, %arg790) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg791: f32, %arg792: f32, %arg793: f32):
      %299 = "arith.minimumf"(%arg793, %arg791) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%299) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map78, #map14, #map15]} : (tensor<2x5x5x2xf32>, tensor<3x2xf32>, tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    "func.return"(%298) : (tensor<2x2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xi32>, tensor<3x2xi32>, tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>, sym_name = "named_pooling_nhwc_max_unsigned"}> ({
  ^bb0(%arg782: tensor<2x5x5x2xi32>, %arg783: tensor<3x2xi32>, %arg784: tensor<2x2x3x2xi32>):
    %296 = "linalg.pooling_nhwc_max_unsigned"(%arg782, %arg783, %arg784) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg785: i32, %arg786: i32, %arg787: i32):
      %297 = "arith.maxui"(%arg787, %arg785) : (i32, i32) -> i32
      "linalg.yield"(%297) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map78, #map14, #map15]} : (tensor<2x5x5x2xi32>, tensor<3x2xi32>, tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>
    "func.return"(%296) : (tensor<2x2x3x2xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x5x5x2xi32>, tensor<3x2xi32>, tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>, sym_name = "named_pooling_nhwc_min_unsigned"}> ({
  ^bb0(%arg776: tensor<2x5x5x2xi32>, %arg777: tensor<3x2xi32>, %arg778: tensor<2x2x3x2xi32>):
    %294 = "linalg.pooling_nhwc_min_unsigned"(%arg776, %arg777, %arg778) <{dilations = dense<[1, 2]> : tensor<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg779: i32, %arg780: i32, %arg781: i32):
      %295 = "arith.minui"(%arg781, %arg779) : (i32, i32) -> i32
      "linalg.yield"(%295) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map78, #map14, #map15]} : (tensor<2x5x5x2xi32>, tensor<3x2xi32>, tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>
    "func.return"(%294) : (tensor<2x2x3x2xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>, tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>, sym_name = "named_pooling_ndhwc_sum"}> ({
  ^bb0(%arg770: tensor<2x2x6x7x2xf32>, %arg771: tensor<2x3x2xf32>, %arg772: tensor<2x1x2x3x2xf32>):
    %292 = "linalg.pooling_ndhwc_sum"(%arg770, %arg771, %arg772) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg773: f32, %arg774: f32, %arg775: f32):
      %293 = "arith.addf"(%arg775, %arg773) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%293) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map99, #map100, #map61]} : (tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>, tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>
    "func.return"(%292) : (tensor<2x1x2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>, tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>, sym_name = "named_pooling_ndhwc_max"}> ({
  ^bb0(%arg764: tensor<2x2x6x7x2xf32>, %arg765: tensor<2x3x2xf32>, %arg766: tensor<2x1x2x3x2xf32>):
    %290 = "linalg.pooling_ndhwc_max"(%arg764, %arg765, %arg766) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg767: f32, %arg768: f32, %arg769: f32):
      %291 = "arith.maximumf"(%arg769, %arg767) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%291) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map99, #map100, #map61]} : (tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>, tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>
    "func.return"(%290) : (tensor<2x1x2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>, tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>, sym_name = "named_pooling_ndhwc_min"}> ({
  ^bb0(%arg758: tensor<2x2x6x7x2xf32>, %arg759: tensor<2x3x2xf32>, %arg760: tensor<2x1x2x3x2xf32>):
    %288 = "linalg.pooling_ndhwc_min"(%arg758, %arg759, %arg760) <{dilations = dense<[1, 2, 2]> : tensor<3xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<[2, 1, 2]> : tensor<3xi64>}> ({
    ^bb0(%arg761: f32, %arg762: f32, %arg763: f32):
      %289 = "arith.minimumf"(%arg763, %arg761) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%289) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map99, #map100, #map61]} : (tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>, tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>
    "func.return"(%288) : (tensor<2x1x2x3x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_abs"}> ({
  ^bb0(%arg754: tensor<3xf32>, %arg755: tensor<3xf32>):
    %286 = "linalg.abs"(%arg754, %arg755) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg756: f32, %arg757: f32):
      %287 = "math.absf"(%arg756) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%287) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%286) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_ceil"}> ({
  ^bb0(%arg750: tensor<3xf32>, %arg751: tensor<3xf32>):
    %284 = "linalg.ceil"(%arg750, %arg751) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg752: f32, %arg753: f32):
      %285 = "math.ceil"(%arg752) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%285) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%284) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_erf"}> ({
  ^bb0(%arg746: tensor<3xf32>, %arg747: tensor<3xf32>):
    %282 = "linalg.erf"(%arg746, %arg747) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg748: f32, %arg749: f32):
      %283 = "math.erf"(%arg748) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%283) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%282) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_exp"}> ({
  ^bb0(%arg742: tensor<3xf32>, %arg743: tensor<3xf32>):
    %280 = "linalg.exp"(%arg742, %arg743) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg744: f32, %arg745: f32):
      %281 = "math.exp"(%arg744) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%281) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%280) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_floor"}> ({
  ^bb0(%arg738: tensor<3xf32>, %arg739: tensor<3xf32>):
    %278 = "linalg.floor"(%arg738, %arg739) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg740: f32, %arg741: f32):
      %279 = "math.floor"(%arg740) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%279) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%278) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_log"}> ({
  ^bb0(%arg734: tensor<3xf32>, %arg735: tensor<3xf32>):
    %276 = "linalg.log"(%arg734, %arg735) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg736: f32, %arg737: f32):
      %277 = "math.log"(%arg736) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%277) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%276) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_negf"}> ({
  ^bb0(%arg730: tensor<3xf32>, %arg731: tensor<3xf32>):
    %274 = "linalg.negf"(%arg730, %arg731) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg732: f32, %arg733: f32):
      %275 = "arith.negf"(%arg732) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%275) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%274) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_reciprocal"}> ({
  ^bb0(%arg726: tensor<3xf32>, %arg727: tensor<3xf32>):
    %271 = "linalg.reciprocal"(%arg726, %arg727) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg728: f32, %arg729: f32):
      %272 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32
      %273 = "arith.divf"(%272, %arg728) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%273) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%271) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_round"}> ({
  ^bb0(%arg722: tensor<3xf32>, %arg723: tensor<3xf32>):
    %269 = "linalg.round"(%arg722, %arg723) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg724: f32, %arg725: f32):
      %270 = "math.round"(%arg724) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%270) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%269) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_rsqrt"}> ({
  ^bb0(%arg718: tensor<3xf32>, %arg719: tensor<3xf32>):
    %267 = "linalg.rsqrt"(%arg718, %arg719) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg720: f32, %arg721: f32):
      %268 = "math.rsqrt"(%arg720) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%268) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%267) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_sqrt"}> ({
  ^bb0(%arg714: tensor<3xf32>, %arg715: tensor<3xf32>):
    %265 = "linalg.sqrt"(%arg714, %arg715) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg716: f32, %arg717: f32):
      %266 = "math.sqrt"(%arg716) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%266) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%265) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_square"}> ({
  ^bb0(%arg710: tensor<3xf32>, %arg711: tensor<3xf32>):
    %263 = "linalg.square"(%arg710, %arg711) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg712: f32, %arg713: f32):
      %264 = "arith.mulf"(%arg712, %arg712) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%264) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%263) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_tanh"}> ({
  ^bb0(%arg706: tensor<3xf32>, %arg707: tensor<3xf32>):
    %261 = "linalg.tanh"(%arg706, %arg707) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg708: f32, %arg709: f32):
      %262 = "math.tanh"(%arg708) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%262) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%261) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_add"}> ({
  ^bb0(%arg700: tensor<3xf32>, %arg701: tensor<3xf32>, %arg702: tensor<3xf32>):
    %259 = "linalg.add"(%arg700, %arg701, %arg702) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg703: f32, %arg704: f32, %arg705: f32):
      %260 = "arith.addf"(%arg703, %arg704) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%260) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%259) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_sub"}> ({
  ^bb0(%arg694: tensor<3xf32>, %arg695: tensor<3xf32>, %arg696: tensor<3xf32>):
    %257 = "linalg.sub"(%arg694, %arg695, %arg696) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg697: f32, %arg698: f32, %arg699: f32):
      %258 = "arith.subf"(%arg697, %arg698) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%258) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%257) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_mul"}> ({
  ^bb0(%arg688: tensor<3xf32>, %arg689: tensor<3xf32>, %arg690: tensor<3xf32>):
    %255 = "linalg.mul"(%arg688, %arg689, %arg690) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg691: f32, %arg692: f32, %arg693: f32):
      %256 = "arith.mulf"(%arg691, %arg692) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%256) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%255) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_div"}> ({
  ^bb0(%arg682: tensor<3xf32>, %arg683: tensor<3xf32>, %arg684: tensor<3xf32>):
    %253 = "linalg.div"(%arg682, %arg683, %arg684) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg685: f32, %arg686: f32, %arg687: f32):
      %254 = "arith.divf"(%arg685, %arg686) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%254) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%253) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>, sym_name = "named_div_unsigned"}> ({
  ^bb0(%arg676: tensor<3xi32>, %arg677: tensor<3xi32>, %arg678: tensor<3xi32>):
    %251 = "linalg.div_unsigned"(%arg676, %arg677, %arg678) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg679: i32, %arg680: i32, %arg681: i32):
      %252 = "arith.divui"(%arg679, %arg680) : (i32, i32) -> i32
      "linalg.yield"(%252) : (i32) -> ()
    }) : (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    "func.return"(%251) : (tensor<3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_max"}> ({
  ^bb0(%arg670: tensor<3xf32>, %arg671: tensor<3xf32>, %arg672: tensor<3xf32>):
    %249 = "linalg.max"(%arg670, %arg671, %arg672) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg673: f32, %arg674: f32, %arg675: f32):
      %250 = "arith.maximumf"(%arg673, %arg674) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%250) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%249) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_min"}> ({
  ^bb0(%arg664: tensor<3xf32>, %arg665: tensor<3xf32>, %arg666: tensor<3xf32>):
    %247 = "linalg.min"(%arg664, %arg665, %arg666) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg667: f32, %arg668: f32, %arg669: f32):
      %248 = "arith.minimumf"(%arg667, %arg668) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%248) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%247) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_powf"}> ({
  ^bb0(%arg658: tensor<3xf32>, %arg659: tensor<3xf32>, %arg660: tensor<3xf32>):
    %245 = "linalg.powf"(%arg658, %arg659, %arg660) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg661: f32, %arg662: f32, %arg663: f32):
      %246 = "math.powf"(%arg661, %arg662) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%246) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%245) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xi1>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_select"}> ({
  ^bb0(%arg650: tensor<3xi1>, %arg651: tensor<3xf32>, %arg652: tensor<3xf32>, %arg653: tensor<3xf32>):
    %243 = "linalg.select"(%arg650, %arg651, %arg652, %arg653) <{operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg654: i1, %arg655: f32, %arg656: f32, %arg657: f32):
      %244 = "arith.select"(%arg654, %arg655, %arg656) : (i1, f32, f32) -> f32
      "linalg.yield"(%244) : (f32) -> ()
    }) : (tensor<3xi1>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%243) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>, sym_name = "named_copy"}> ({
  ^bb0(%arg646: tensor<3xf32>, %arg647: tensor<3xf32>):
    %242 = "linalg.copy"(%arg646, %arg647) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg648: f32, %arg649: f32):
      "linalg.yield"(%arg648) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%242) : (tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>, sym_name = "scalar_erfc_f32"}> ({
  ^bb0(%arg642: tensor<11xf32>, %arg643: tensor<11xf32>):
    %240 = "linalg.generic"(%arg642, %arg643) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg644: f32, %arg645: f32):
      %241 = "math.erfc"(%arg644) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%241) : (f32) -> ()
    }) : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>
    "func.return"(%240) : (tensor<11xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>, sym_name = "scalar_cbrt_f32"}> ({
  ^bb0(%arg638: tensor<11xf32>, %arg639: tensor<11xf32>):
    %238 = "linalg.generic"(%arg638, %arg639) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg640: f32, %arg641: f32):
      %239 = "math.cbrt"(%arg640) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%239) : (f32) -> ()
    }) : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>
    "func.return"(%238) : (tensor<11xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>, sym_name = "scalar_exp2_f32"}> ({
  ^bb0(%arg634: tensor<11xf32>, %arg635: tensor<11xf32>):
    %236 = "linalg.generic"(%arg634, %arg635) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg636: f32, %arg637: f32):
      %237 = "math.exp2"(%arg636) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%237) : (f32) -> ()
    }) : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>
    "func.return"(%236) : (tensor<11xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>, sym_name = "scalar_round_f32"}> ({
  ^bb0(%arg630: tensor<11xf32>, %arg631: tensor<11xf32>):
    %234 = "linalg.generic"(%arg630, %arg631) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg632: f32, %arg633: f32):
      %235 = "math.round"(%arg632) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%235) : (f32) -> ()
    }) : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>
    "func.return"(%234) : (tensor<11xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>, sym_name = "scalar_roundeven_f32"}> ({
  ^bb0(%arg626: tensor<11xf32>, %arg627: tensor<11xf32>):
    %232 = "linalg.generic"(%arg626, %arg627) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg628: f32, %arg629: f32):
      %233 = "math.roundeven"(%arg628) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%233) : (f32) -> ()
    }) : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>
    "func.return"(%232) : (tensor<11xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>, sym_name = "scalar_rsqrt_f32"}> ({
  ^bb0(%arg622: tensor<11xf32>, %arg623: tensor<11xf32>):
    %230 = "linalg.generic"(%arg622, %arg623) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg624: f32, %arg625: f32):
      %231 = "math.rsqrt"(%arg624) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%231) : (f32) -> ()
    }) : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>
    "func.return"(%230) : (tensor<11xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>, sym_name = "scalar_trunc_f32"}> ({
  ^bb0(%arg618: tensor<11xf32>, %arg619: tensor<11xf32>):
    %228 = "linalg.generic"(%arg618, %arg619) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg620: f32, %arg621: f32):
      %229 = "math.trunc"(%arg620) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%229) : (f32) -> ()
    }) : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>
    "func.return"(%228) : (tensor<11xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>, sym_name = "scalar_absf_f32"}> ({
  ^bb0(%arg614: tensor<11xf32>, %arg615: tensor<11xf32>):
    %226 = "linalg.generic"(%arg614, %arg615) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg616: f32, %arg617: f32):
      %227 = "math.absf"(%arg616) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%227) : (f32) -> ()
    }) : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xf32>
    "func.return"(%226) : (tensor<11xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xi1>) -> tensor<11xi1>, sym_name = "scalar_isnan_f32"}> ({
  ^bb0(%arg610: tensor<11xf32>, %arg611: tensor<11xi1>):
    %224 = "linalg.generic"(%arg610, %arg611) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg612: f32, %arg613: i1):
      %225 = "math.isnan"(%arg612) <{fastmath = #arith.fastmath<none>}> : (f32) -> i1
      "linalg.yield"(%225) : (i1) -> ()
    }) : (tensor<11xf32>, tensor<11xi1>) -> tensor<11xi1>
    "func.return"(%224) : (tensor<11xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<11xf32>, tensor<11xi1>) -> tensor<11xi1>, sym_name = "scalar_isfinite_f32"}> ({
  ^bb0(%arg606: tensor<11xf32>, %arg607: tensor<11xi1>):
    %222 = "linalg.generic"(%arg606, %arg607) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg608: f32, %arg609: i1):
      %223 = "math.isfinite"(%arg608) <{fastmath = #arith.fastmath<none>}> : (f32) -> i1
      "linalg.yield"(%223) : (i1) -> ()
    }) : (tensor<11xf32>, tensor<11xi1>) -> tensor<11xi1>
    "func.return"(%222) : (tensor<11xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<121xf32>, tensor<121xf32>, tensor<121xf32>) -> tensor<121xf32>, sym_name = "scalar_remf_f32"}> ({
  ^bb0(%arg600: tensor<121xf32>, %arg601: tensor<121xf32>, %arg602: tensor<121xf32>):
    %220 = "linalg.generic"(%arg600, %arg601, %arg602) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg603: f32, %arg604: f32, %arg605: f32):
      %221 = "arith.remf"(%arg603, %arg604) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%221) : (f32) -> ()
    }) : (tensor<121xf32>, tensor<121xf32>, tensor<121xf32>) -> tensor<121xf32>
    "func.return"(%220) : (tensor<121xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<121xf32>, tensor<121xf32>, tensor<121xf32>) -> tensor<121xf32>, sym_name = "scalar_maximumf_f32"}> ({
  ^bb0(%arg594: tensor<121xf32>, %arg595: tensor<121xf32>, %arg596: tensor<121xf32>):
    %218 = "linalg.generic"(%arg594, %arg595, %arg596) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg597: f32, %arg598: f32, %arg599: f32):
      %219 = "arith.maximumf"(%arg597, %arg598) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%219) : (f32) -> ()
    }) : (tensor<121xf32>, tensor<121xf32>, tensor<121xf32>) -> tensor<121xf32>
    "func.return"(%218) : (tensor<121xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<121xf32>, tensor<121xf32>, tensor<121xf32>) -> tensor<121xf32>, sym_name = "scalar_minimumf_f32"}> ({
  ^bb0(%arg588: tensor<121xf32>, %arg589: tensor<121xf32>, %arg590: tensor<121xf32>):
    %216 = "linalg.generic"(%arg588, %arg589, %arg590) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg591: f32, %arg592: f32, %arg593: f32):
      %217 = "arith.minimumf"(%arg591, %arg592) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%217) : (f32) -> ()
    }) : (tensor<121xf32>, tensor<121xf32>, tensor<121xf32>) -> tensor<121xf32>
    "func.return"(%216) : (tensor<121xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<99xf32>, tensor<99xf32>, tensor<99xf32>) -> tensor<99xf32>, sym_name = "scalar_maxnumf_f32"}> ({
  ^bb0(%arg582: tensor<99xf32>, %arg583: tensor<99xf32>, %arg584: tensor<99xf32>):
    %214 = "linalg.generic"(%arg582, %arg583, %arg584) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg585: f32, %arg586: f32, %arg587: f32):
      %215 = "arith.maxnumf"(%arg585, %arg586) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%215) : (f32) -> ()
    }) : (tensor<99xf32>, tensor<99xf32>, tensor<99xf32>) -> tensor<99xf32>
    "func.return"(%214) : (tensor<99xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<99xf32>, tensor<99xf32>, tensor<99xf32>) -> tensor<99xf32>, sym_name = "scalar_minnumf_f32"}> ({
  ^bb0(%arg576: tensor<99xf32>, %arg577: tensor<99xf32>, %arg578: tensor<99xf32>):
    %212 = "linalg.generic"(%arg576, %arg577, %arg578) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg579: f32, %arg580: f32, %arg581: f32):
      %213 = "arith.minnumf"(%arg579, %arg580) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%213) : (f32) -> ()
    }) : (tensor<99xf32>, tensor<99xf32>, tensor<99xf32>) -> tensor<99xf32>
    "func.return"(%212) : (tensor<99xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<13xf32>, tensor<13xi32>) -> tensor<13xi32>, sym_name = "scalar_bitcast_f32_to_i32"}> ({
  ^bb0(%arg572: tensor<13xf32>, %arg573: tensor<13xi32>):
    %210 = "linalg.generic"(%arg572, %arg573) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg574: f32, %arg575: i32):
      %211 = "arith.bitcast"(%arg574) : (f32) -> i32
      "linalg.yield"(%211) : (i32) -> ()
    }) : (tensor<13xf32>, tensor<13xi32>) -> tensor<13xi32>
    "func.return"(%210) : (tensor<13xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<10xi32>, tensor<10xf32>) -> tensor<10xf32>, sym_name = "scalar_bitcast_i32_to_f32"}> ({
  ^bb0(%arg568: tensor<10xi32>, %arg569: tensor<10xf32>):
    %208 = "linalg.generic"(%arg568, %arg569) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg570: i32, %arg571: f32):
      %209 = "arith.bitcast"(%arg570) : (i32) -> f32
      "linalg.yield"(%209) : (f32) -> ()
    }) : (tensor<10xi32>, tensor<10xf32>) -> tensor<10xf32>
    "func.return"(%208) : (tensor<10xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>, tensor<3xi32>) -> tensor<3xi32>, sym_name = "scalar_fptoui_f32_to_i32"}> ({
  ^bb0(%arg564: tensor<3xf32>, %arg565: tensor<3xi32>):
    %206 = "linalg.generic"(%arg564, %arg565) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg566: f32, %arg567: i32):
      %207 = "arith.fptoui"(%arg566) : (f32) -> i32
      "linalg.yield"(%207) : (i32) -> ()
    }) : (tensor<3xf32>, tensor<3xi32>) -> tensor<3xi32>
    "func.return"(%206) : (tensor<3xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<13xf64>, tensor<13xi64>) -> tensor<13xi64>, sym_name = "scalar_bitcast_f64_to_i64"}> ({
  ^bb0(%arg560: tensor<13xf64>, %arg561: tensor<13xi64>):
    %204 = "linalg.generic"(%arg560, %arg561) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg562: f64, %arg563: i64):
      %205 = "arith.bitcast"(%arg562) : (f64) -> i64
      "linalg.yield"(%205) : (i64) -> ()
    }) : (tensor<13xf64>, tensor<13xi64>) -> tensor<13xi64>
    "func.return"(%204) : (tensor<13xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<10xi64>, tensor<10xf64>) -> tensor<10xf64>, sym_name = "scalar_bitcast_i64_to_f64"}> ({
  ^bb0(%arg556: tensor<10xi64>, %arg557: tensor<10xf64>):
    %202 = "linalg.generic"(%arg556, %arg557) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg558: i64, %arg559: f64):
      %203 = "arith.bitcast"(%arg558) : (i64) -> f64
      "linalg.yield"(%203) : (f64) -> ()
    }) : (tensor<10xi64>, tensor<10xf64>) -> tensor<10xf64>
    "func.return"(%202) : (tensor<10xf64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf64>, tensor<3xi64>) -> tensor<3xi64>, sym_name = "scalar_fptoui_f64_to_i64"}> ({
  ^bb0(%arg552: tensor<3xf64>, %arg553: tensor<3xi64>):
    %200 = "linalg.generic"(%arg552, %arg553) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg554: f64, %arg555: i64):
      %201 = "arith.fptoui"(%arg554) : (f64) -> i64
      "linalg.yield"(%201) : (i64) -> ()
    }) : (tensor<3xf64>, tensor<3xi64>) -> tensor<3xi64>
    "func.return"(%200) : (tensor<3xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>, sym_name = "scalar_addi_i1"}> ({
  ^bb0(%arg546: tensor<4xi1>, %arg547: tensor<4xi1>, %arg548: tensor<4xi1>):
    %198 = "linalg.generic"(%arg546, %arg547, %arg548) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg549: i1, %arg550: i1, %arg551: i1):
      %199 = "arith.addi"(%arg549, %arg550) <{overflowFlags = #arith.overflow<none>}> : (i1, i1) -> i1
      "linalg.yield"(%199) : (i1) -> ()
    }) : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    "func.return"(%198) : (tensor<4xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>, sym_name = "scalar_subi_i1"}> ({
  ^bb0(%arg540: tensor<4xi1>, %arg541: tensor<4xi1>, %arg542: tensor<4xi1>):
    %196 = "linalg.generic"(%arg540, %arg541, %arg542) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg543: i1, %arg544: i1, %arg545: i1):
      %197 = "arith.subi"(%arg543, %arg544) <{overflowFlags = #arith.overflow<none>}> : (i1, i1) -> i1
      "linalg.yield"(%197) : (i1) -> ()
    }) : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    "func.return"(%196) : (tensor<4xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>, sym_name = "scalar_muli_i1"}> ({
  ^bb0(%arg534: tensor<4xi1>, %arg535: tensor<4xi1>, %arg536: tensor<4xi1>):
    %194 = "linalg.generic"(%arg534, %arg535, %arg536) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg537: i1, %arg538: i1, %arg539: i1):
      %195 = "arith.muli"(%arg537, %arg538) <{overflowFlags = #arith.overflow<none>}> : (i1, i1) -> i1
      "linalg.yield"(%195) : (i1) -> ()
    }) : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    "func.return"(%194) : (tensor<4xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>, sym_name = "scalar_maxsi_i1"}> ({
  ^bb0(%arg528: tensor<4xi1>, %arg529: tensor<4xi1>, %arg530: tensor<4xi1>):
    %192 = "linalg.generic"(%arg528, %arg529, %arg530) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg531: i1, %arg532: i1, %arg533: i1):
      %193 = "arith.maxsi"(%arg531, %arg532) : (i1, i1) -> i1
      "linalg.yield"(%193) : (i1) -> ()
    }) : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    "func.return"(%192) : (tensor<4xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>, sym_name = "scalar_minui_i1"}> ({
  ^bb0(%arg522: tensor<4xi1>, %arg523: tensor<4xi1>, %arg524: tensor<4xi1>):
    %190 = "linalg.generic"(%arg522, %arg523, %arg524) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg525: i1, %arg526: i1, %arg527: i1):
      %191 = "arith.minui"(%arg525, %arg526) : (i1, i1) -> i1
      "linalg.yield"(%191) : (i1) -> ()
    }) : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    "func.return"(%190) : (tensor<4xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>, sym_name = "scalar_cmpi_slt_i1"}> ({
  ^bb0(%arg516: tensor<4xi1>, %arg517: tensor<4xi1>, %arg518: tensor<4xi1>):
    %188 = "linalg.generic"(%arg516, %arg517, %arg518) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg519: i1, %arg520: i1, %arg521: i1):
      %189 = "arith.cmpi"(%arg519, %arg520) <{predicate = 2 : i64}> : (i1, i1) -> i1
      "linalg.yield"(%189) : (i1) -> ()
    }) : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    "func.return"(%188) : (tensor<4xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>, sym_name = "scalar_cmpi_uge_i1"}> ({
  ^bb0(%arg510: tensor<4xi1>, %arg511: tensor<4xi1>, %arg512: tensor<4xi1>):
    %186 = "linalg.generic"(%arg510, %arg511, %arg512) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg513: i1, %arg514: i1, %arg515: i1):
      %187 = "arith.cmpi"(%arg513, %arg514) <{predicate = 9 : i64}> : (i1, i1) -> i1
      "linalg.yield"(%187) : (i1) -> ()
    }) : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    "func.return"(%186) : (tensor<4xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2xi1>, tensor<2xf32>) -> tensor<2xf32>, sym_name = "scalar_sitofp_i1_to_f32"}> ({
  ^bb0(%arg506: tensor<2xi1>, %arg507: tensor<2xf32>):
    %184 = "linalg.generic"(%arg506, %arg507) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg508: i1, %arg509: f32):
      %185 = "arith.sitofp"(%arg508) : (i1) -> f32
      "linalg.yield"(%185) : (f32) -> ()
    }) : (tensor<2xi1>, tensor<2xf32>) -> tensor<2xf32>
    "func.return"(%184) : (tensor<2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2xi1>, tensor<2xf32>) -> tensor<2xf32>, sym_name = "scalar_uitofp_i1_to_f32"}> ({
  ^bb0(%arg502: tensor<2xi1>, %arg503: tensor<2xf32>):
    %182 = "linalg.generic"(%arg502, %arg503) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg504: i1, %arg505: f32):
      %183 = "arith.uitofp"(%arg504) : (i1) -> f32
      "linalg.yield"(%183) : (f32) -> ()
    }) : (tensor<2xi1>, tensor<2xf32>) -> tensor<2xf32>
    "func.return"(%182) : (tensor<2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2xi1>, tensor<2xindex>) -> tensor<2xindex>, sym_name = "scalar_index_cast_i1_to_index"}> ({
  ^bb0(%arg498: tensor<2xi1>, %arg499: tensor<2xindex>):
    %180 = "linalg.generic"(%arg498, %arg499) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg500: i1, %arg501: index):
      %181 = "arith.index_cast"(%arg500) : (i1) -> index
      "linalg.yield"(%181) : (index) -> ()
    }) : (tensor<2xi1>, tensor<2xindex>) -> tensor<2xindex>
    "func.return"(%180) : (tensor<2xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2xi1>, tensor<2xindex>) -> tensor<2xindex>, sym_name = "scalar_index_castui_i1_to_index"}> ({
  ^bb0(%arg494: tensor<2xi1>, %arg495: tensor<2xindex>):
    %178 = "linalg.generic"(%arg494, %arg495) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg496: i1, %arg497: index):
      %179 = "arith.index_castui"(%arg496) : (i1) -> index
      "linalg.yield"(%179) : (index) -> ()
    }) : (tensor<2xi1>, tensor<2xindex>) -> tensor<2xindex>
    "func.return"(%178) : (tensor<2xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<10xindex>, tensor<10xi1>) -> tensor<10xi1>, sym_name = "scalar_index_cast_index_to_i1"}> ({
  ^bb0(%arg490: tensor<10xindex>, %arg491: tensor<10xi1>):
    %176 = "linalg.generic"(%arg490, %arg491) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg492: index, %arg493: i1):
      %177 = "arith.index_cast"(%arg492) : (index) -> i1
      "linalg.yield"(%177) : (i1) -> ()
    }) : (tensor<10xindex>, tensor<10xi1>) -> tensor<10xi1>
    "func.return"(%176) : (tensor<10xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>, sym_name = "scalar_addi_i8"}> ({
  ^bb0(%arg484: tensor<81xi8>, %arg485: tensor<81xi8>, %arg486: tensor<81xi8>):
    %174 = "linalg.generic"(%arg484, %arg485, %arg486) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg487: i8, %arg488: i8, %arg489: i8):
      %175 = "arith.addi"(%arg487, %arg488) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
      "linalg.yield"(%175) : (i8) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>
    "func.return"(%174) : (tensor<81xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>, sym_name = "scalar_subi_i8"}> ({
  ^bb0(%arg478: tensor<81xi8>, %arg479: tensor<81xi8>, %arg480: tensor<81xi8>):
    %172 = "linalg.generic"(%arg478, %arg479, %arg480) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg481: i8, %arg482: i8, %arg483: i8):
      %173 = "arith.subi"(%arg481, %arg482) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
      "linalg.yield"(%173) : (i8) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>
    "func.return"(%172) : (tensor<81xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>, sym_name = "scalar_muli_i8"}> ({
  ^bb0(%arg472: tensor<81xi8>, %arg473: tensor<81xi8>, %arg474: tensor<81xi8>):
    %170 = "linalg.generic"(%arg472, %arg473, %arg474) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg475: i8, %arg476: i8, %arg477: i8):
      %171 = "arith.muli"(%arg475, %arg476) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
      "linalg.yield"(%171) : (i8) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>
    "func.return"(%170) : (tensor<81xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>, sym_name = "scalar_maxsi_i8"}> ({
  ^bb0(%arg466: tensor<81xi8>, %arg467: tensor<81xi8>, %arg468: tensor<81xi8>):
    %168 = "linalg.generic"(%arg466, %arg467, %arg468) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg469: i8, %arg470: i8, %arg471: i8):
      %169 = "arith.maxsi"(%arg469, %arg470) : (i8, i8) -> i8
      "linalg.yield"(%169) : (i8) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>
    "func.return"(%168) : (tensor<81xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>, sym_name = "scalar_minui_i8"}> ({
  ^bb0(%arg460: tensor<81xi8>, %arg461: tensor<81xi8>, %arg462: tensor<81xi8>):
    %166 = "linalg.generic"(%arg460, %arg461, %arg462) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg463: i8, %arg464: i8, %arg465: i8):
      %167 = "arith.minui"(%arg463, %arg464) : (i8, i8) -> i8
      "linalg.yield"(%167) : (i8) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> tensor<81xi8>
    "func.return"(%166) : (tensor<81xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi1>) -> tensor<81xi1>, sym_name = "scalar_cmpi_slt_i8"}> ({
  ^bb0(%arg454: tensor<81xi8>, %arg455: tensor<81xi8>, %arg456: tensor<81xi1>):
    %164 = "linalg.generic"(%arg454, %arg455, %arg456) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg457: i8, %arg458: i8, %arg459: i1):
      %165 = "arith.cmpi"(%arg457, %arg458) <{predicate = 2 : i64}> : (i8, i8) -> i1
      "linalg.yield"(%165) : (i1) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi1>) -> tensor<81xi1>
    "func.return"(%164) : (tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi1>) -> tensor<81xi1>, sym_name = "scalar_cmpi_uge_i8"}> ({
  ^bb0(%arg448: tensor<81xi8>, %arg449: tensor<81xi8>, %arg450: tensor<81xi1>):
    %162 = "linalg.generic"(%arg448, %arg449, %arg450) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg451: i8, %arg452: i8, %arg453: i1):
      %163 = "arith.cmpi"(%arg451, %arg452) <{predicate = 9 : i64}> : (i8, i8) -> i1
      "linalg.yield"(%163) : (i1) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi1>) -> tensor<81xi1>
    "func.return"(%162) : (tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi8>, tensor<9xf32>) -> tensor<9xf32>, sym_name = "scalar_sitofp_i8_to_f32"}> ({
  ^bb0(%arg444: tensor<9xi8>, %arg445: tensor<9xf32>):
    %160 = "linalg.generic"(%arg444, %arg445) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg446: i8, %arg447: f32):
      %161 = "arith.sitofp"(%arg446) : (i8) -> f32
      "linalg.yield"(%161) : (f32) -> ()
    }) : (tensor<9xi8>, tensor<9xf32>) -> tensor<9xf32>
    "func.return"(%160) : (tensor<9xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi8>, tensor<9xf32>) -> tensor<9xf32>, sym_name = "scalar_uitofp_i8_to_f32"}> ({
  ^bb0(%arg440: tensor<9xi8>, %arg441: tensor<9xf32>):
    %158 = "linalg.generic"(%arg440, %arg441) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg442: i8, %arg443: f32):
      %159 = "arith.uitofp"(%arg442) : (i8) -> f32
      "linalg.yield"(%159) : (f32) -> ()
    }) : (tensor<9xi8>, tensor<9xf32>) -> tensor<9xf32>
    "func.return"(%158) : (tensor<9xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi8>, tensor<9xindex>) -> tensor<9xindex>, sym_name = "scalar_index_cast_i8_to_index"}> ({
  ^bb0(%arg436: tensor<9xi8>, %arg437: tensor<9xindex>):
    %156 = "linalg.generic"(%arg436, %arg437) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg438: i8, %arg439: index):
      %157 = "arith.index_cast"(%arg438) : (i8) -> index
      "linalg.yield"(%157) : (index) -> ()
    }) : (tensor<9xi8>, tensor<9xindex>) -> tensor<9xindex>
    "func.return"(%156) : (tensor<9xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi8>, tensor<9xindex>) -> tensor<9xindex>, sym_name = "scalar_index_castui_i8_to_index"}> ({
  ^bb0(%arg432: tensor<9xi8>, %arg433: tensor<9xindex>):
    %154 = "linalg.generic"(%arg432, %arg433) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg434: i8, %arg435: index):
      %155 = "arith.index_castui"(%arg434) : (i8) -> index
      "linalg.yield"(%155) : (index) -> ()
    }) : (tensor<9xi8>, tensor<9xindex>) -> tensor<9xindex>
    "func.return"(%154) : (tensor<9xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<10xindex>, tensor<10xi8>) -> tensor<10xi8>, sym_name = "scalar_index_cast_index_to_i8"}> ({
  ^bb0(%arg428: tensor<10xindex>, %arg429: tensor<10xi8>):
    %152 = "linalg.generic"(%arg428, %arg429) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg430: index, %arg431: i8):
      %153 = "arith.index_cast"(%arg430) : (index) -> i8
      "linalg.yield"(%153) : (i8) -> ()
    }) : (tensor<10xindex>, tensor<10xi8>) -> tensor<10xi8>
    "func.return"(%152) : (tensor<10xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>, sym_name = "scalar_divsi_i8"}> ({
  ^bb0(%arg422: tensor<63xi8>, %arg423: tensor<63xi8>, %arg424: tensor<63xi8>):
    %150 = "linalg.generic"(%arg422, %arg423, %arg424) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg425: i8, %arg426: i8, %arg427: i8):
      %151 = "arith.divsi"(%arg425, %arg426) : (i8, i8) -> i8
      "linalg.yield"(%151) : (i8) -> ()
    }) : (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>
    "func.return"(%150) : (tensor<63xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>, sym_name = "scalar_remsi_i8"}> ({
  ^bb0(%arg416: tensor<63xi8>, %arg417: tensor<63xi8>, %arg418: tensor<63xi8>):
    %148 = "linalg.generic"(%arg416, %arg417, %arg418) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg419: i8, %arg420: i8, %arg421: i8):
      %149 = "arith.remsi"(%arg419, %arg420) : (i8, i8) -> i8
      "linalg.yield"(%149) : (i8) -> ()
    }) : (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>
    "func.return"(%148) : (tensor<63xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>, sym_name = "scalar_floordivsi_i8"}> ({
  ^bb0(%arg410: tensor<63xi8>, %arg411: tensor<63xi8>, %arg412: tensor<63xi8>):
    %146 = "linalg.generic"(%arg410, %arg411, %arg412) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg413: i8, %arg414: i8, %arg415: i8):
      %147 = "arith.floordivsi"(%arg413, %arg414) : (i8, i8) -> i8
      "linalg.yield"(%147) : (i8) -> ()
    }) : (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>
    "func.return"(%146) : (tensor<63xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>, sym_name = "scalar_divui_i8"}> ({
  ^bb0(%arg404: tensor<63xi8>, %arg405: tensor<63xi8>, %arg406: tensor<63xi8>):
    %144 = "linalg.generic"(%arg404, %arg405, %arg406) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg407: i8, %arg408: i8, %arg409: i8):
      %145 = "arith.divui"(%arg407, %arg408) : (i8, i8) -> i8
      "linalg.yield"(%145) : (i8) -> ()
    }) : (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>
    "func.return"(%144) : (tensor<63xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>, sym_name = "scalar_remui_i8"}> ({
  ^bb0(%arg398: tensor<63xi8>, %arg399: tensor<63xi8>, %arg400: tensor<63xi8>):
    %142 = "linalg.generic"(%arg398, %arg399, %arg400) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg401: i8, %arg402: i8, %arg403: i8):
      %143 = "arith.remui"(%arg401, %arg402) : (i8, i8) -> i8
      "linalg.yield"(%143) : (i8) -> ()
    }) : (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>
    "func.return"(%142) : (tensor<63xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>, sym_name = "scalar_ceildivui_i8"}> ({
  ^bb0(%arg392: tensor<63xi8>, %arg393: tensor<63xi8>, %arg394: tensor<63xi8>):
    %140 = "linalg.generic"(%arg392, %arg393, %arg394) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg395: i8, %arg396: i8, %arg397: i8):
      %141 = "arith.ceildivui"(%arg395, %arg396) : (i8, i8) -> i8
      "linalg.yield"(%141) : (i8) -> ()
    }) : (tensor<63xi8>, tensor<63xi8>, tensor<63xi8>) -> tensor<63xi8>
    "func.return"(%140) : (tensor<63xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi8>, tensor<36xi8>, tensor<36xi8>) -> tensor<36xi8>, sym_name = "scalar_shli_i8"}> ({
  ^bb0(%arg386: tensor<36xi8>, %arg387: tensor<36xi8>, %arg388: tensor<36xi8>):
    %138 = "linalg.generic"(%arg386, %arg387, %arg388) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg389: i8, %arg390: i8, %arg391: i8):
      %139 = "arith.shli"(%arg389, %arg390) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
      "linalg.yield"(%139) : (i8) -> ()
    }) : (tensor<36xi8>, tensor<36xi8>, tensor<36xi8>) -> tensor<36xi8>
    "func.return"(%138) : (tensor<36xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi8>, tensor<36xi8>, tensor<36xi8>) -> tensor<36xi8>, sym_name = "scalar_shrsi_i8"}> ({
  ^bb0(%arg380: tensor<36xi8>, %arg381: tensor<36xi8>, %arg382: tensor<36xi8>):
    %136 = "linalg.generic"(%arg380, %arg381, %arg382) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg383: i8, %arg384: i8, %arg385: i8):
      %137 = "arith.shrsi"(%arg383, %arg384) : (i8, i8) -> i8
      "linalg.yield"(%137) : (i8) -> ()
    }) : (tensor<36xi8>, tensor<36xi8>, tensor<36xi8>) -> tensor<36xi8>
    "func.return"(%136) : (tensor<36xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi8>, tensor<36xi8>, tensor<36xi8>) -> tensor<36xi8>, sym_name = "scalar_shrui_i8"}> ({
  ^bb0(%arg374: tensor<36xi8>, %arg375: tensor<36xi8>, %arg376: tensor<36xi8>):
    %134 = "linalg.generic"(%arg374, %arg375, %arg376) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg377: i8, %arg378: i8, %arg379: i8):
      %135 = "arith.shrui"(%arg377, %arg378) : (i8, i8) -> i8
      "linalg.yield"(%135) : (i8) -> ()
    }) : (tensor<36xi8>, tensor<36xi8>, tensor<36xi8>) -> tensor<36xi8>
    "func.return"(%134) : (tensor<36xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8>, sym_name = "scalar_ctlz_i8"}> ({
  ^bb0(%arg370: tensor<9xi8>, %arg371: tensor<9xi8>):
    %132 = "linalg.generic"(%arg370, %arg371) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg372: i8, %arg373: i8):
      %133 = "math.ctlz"(%arg372) : (i8) -> i8
      "linalg.yield"(%133) : (i8) -> ()
    }) : (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8>
    "func.return"(%132) : (tensor<9xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8>, sym_name = "scalar_cttz_i8"}> ({
  ^bb0(%arg366: tensor<9xi8>, %arg367: tensor<9xi8>):
    %130 = "linalg.generic"(%arg366, %arg367) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg368: i8, %arg369: i8):
      %131 = "math.cttz"(%arg368) : (i8) -> i8
      "linalg.yield"(%131) : (i8) -> ()
    }) : (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8>
    "func.return"(%130) : (tensor<9xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8>, sym_name = "scalar_ctpop_i8"}> ({
  ^bb0(%arg362: tensor<9xi8>, %arg363: tensor<9xi8>):
    %128 = "linalg.generic"(%arg362, %arg363) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg364: i8, %arg365: i8):
      %129 = "math.ctpop"(%arg364) : (i8) -> i8
      "linalg.yield"(%129) : (i8) -> ()
    }) : (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8>
    "func.return"(%128) : (tensor<9xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8>, sym_name = "scalar_absi_i8"}> ({
  ^bb0(%arg358: tensor<9xi8>, %arg359: tensor<9xi8>):
    %126 = "linalg.generic"(%arg358, %arg359) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg360: i8, %arg361: i8):
      %127 = "math.absi"(%arg360) : (i8) -> i8
      "linalg.yield"(%127) : (i8) -> ()
    }) : (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8>
    "func.return"(%126) : (tensor<9xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<48xi8>, tensor<48xi8>, tensor<48xi8>) -> tensor<48xi8>, sym_name = "scalar_ipowi_i8"}> ({
  ^bb0(%arg352: tensor<48xi8>, %arg353: tensor<48xi8>, %arg354: tensor<48xi8>):
    %124 = "linalg.generic"(%arg352, %arg353, %arg354) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg355: i8, %arg356: i8, %arg357: i8):
      %125 = "math.ipowi"(%arg355, %arg356) : (i8, i8) -> i8
      "linalg.yield"(%125) : (i8) -> ()
    }) : (tensor<48xi8>, tensor<48xi8>, tensor<48xi8>) -> tensor<48xi8>
    "func.return"(%124) : (tensor<48xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>, tensor<81xi1>) -> (tensor<81xi8>, tensor<81xi1>), sym_name = "scalar_addui_extended_i8_i1"}> ({
  ^bb0(%arg344: tensor<81xi8>, %arg345: tensor<81xi8>, %arg346: tensor<81xi8>, %arg347: tensor<81xi1>):
    %122:2 = "linalg.generic"(%arg344, %arg345, %arg346, %arg347) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg348: i8, %arg349: i8, %arg350: i8, %arg351: i1):
      %123:2 = "arith.addui_extended"(%arg348, %arg349) : (i8, i8) -> (i8, i1)
      "linalg.yield"(%123#0, %123#1) : (i8, i1) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>, tensor<81xi1>) -> (tensor<81xi8>, tensor<81xi1>)
    "func.return"(%122#0, %122#1) : (tensor<81xi8>, tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> (tensor<81xi8>, tensor<81xi8>), sym_name = "scalar_mului_extended_i8"}> ({
  ^bb0(%arg336: tensor<81xi8>, %arg337: tensor<81xi8>, %arg338: tensor<81xi8>, %arg339: tensor<81xi8>):
    %120:2 = "linalg.generic"(%arg336, %arg337, %arg338, %arg339) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg340: i8, %arg341: i8, %arg342: i8, %arg343: i8):
      %121:2 = "arith.mului_extended"(%arg340, %arg341) : (i8, i8) -> (i8, i8)
      "linalg.yield"(%121#0, %121#1) : (i8, i8) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> (tensor<81xi8>, tensor<81xi8>)
    "func.return"(%120#0, %120#1) : (tensor<81xi8>, tensor<81xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> (tensor<81xi8>, tensor<81xi8>), sym_name = "scalar_mulsi_extended_i8"}> ({
  ^bb0(%arg328: tensor<81xi8>, %arg329: tensor<81xi8>, %arg330: tensor<81xi8>, %arg331: tensor<81xi8>):
    %118:2 = "linalg.generic"(%arg328, %arg329, %arg330, %arg331) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg332: i8, %arg333: i8, %arg334: i8, %arg335: i8):
      %119:2 = "arith.mulsi_extended"(%arg332, %arg333) : (i8, i8) -> (i8, i8)
      "linalg.yield"(%119#0, %119#1) : (i8, i8) -> ()
    }) : (tensor<81xi8>, tensor<81xi8>, tensor<81xi8>, tensor<81xi8>) -> (tensor<81xi8>, tensor<81xi8>)
    "func.return"(%118#0, %118#1) : (tensor<81xi8>, tensor<81xi8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>, sym_name = "scalar_addi_i32"}> ({
  ^bb0(%arg322: tensor<81xi32>, %arg323: tensor<81xi32>, %arg324: tensor<81xi32>):
    %116 = "linalg.generic"(%arg322, %arg323, %arg324) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg325: i32, %arg326: i32, %arg327: i32):
      %117 = "arith.addi"(%arg325, %arg326) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%117) : (i32) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>
    "func.return"(%116) : (tensor<81xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>, sym_name = "scalar_subi_i32"}> ({
  ^bb0(%arg316: tensor<81xi32>, %arg317: tensor<81xi32>, %arg318: tensor<81xi32>):
    %114 = "linalg.generic"(%arg316, %arg317, %arg318) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg319: i32, %arg320: i32, %arg321: i32):
      %115 = "arith.subi"(%arg319, %arg320) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%115) : (i32) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>
    "func.return"(%114) : (tensor<81xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>, sym_name = "scalar_muli_i32"}> ({
  ^bb0(%arg310: tensor<81xi32>, %arg311: tensor<81xi32>, %arg312: tensor<81xi32>):
    %112 = "linalg.generic"(%arg310, %arg311, %arg312) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg313: i32, %arg314: i32, %arg315: i32):
      %113 = "arith.muli"(%arg313, %arg314) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%113) : (i32) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>
    "func.return"(%112) : (tensor<81xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>, sym_name = "scalar_maxsi_i32"}> ({
  ^bb0(%arg304: tensor<81xi32>, %arg305: tensor<81xi32>, %arg306: tensor<81xi32>):
    %110 = "linalg.generic"(%arg304, %arg305, %arg306) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg307: i32, %arg308: i32, %arg309: i32):
      %111 = "arith.maxsi"(%arg307, %arg308) : (i32, i32) -> i32
      "linalg.yield"(%111) : (i32) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>
    "func.return"(%110) : (tensor<81xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>, sym_name = "scalar_minui_i32"}> ({
  ^bb0(%arg298: tensor<81xi32>, %arg299: tensor<81xi32>, %arg300: tensor<81xi32>):
    %108 = "linalg.generic"(%arg298, %arg299, %arg300) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg301: i32, %arg302: i32, %arg303: i32):
      %109 = "arith.minui"(%arg301, %arg302) : (i32, i32) -> i32
      "linalg.yield"(%109) : (i32) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> tensor<81xi32>
    "func.return"(%108) : (tensor<81xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi1>) -> tensor<81xi1>, sym_name = "scalar_cmpi_slt_i32"}> ({
  ^bb0(%arg292: tensor<81xi32>, %arg293: tensor<81xi32>, %arg294: tensor<81xi1>):
    %106 = "linalg.generic"(%arg292, %arg293, %arg294) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg295: i32, %arg296: i32, %arg297: i1):
      %107 = "arith.cmpi"(%arg295, %arg296) <{predicate = 2 : i64}> : (i32, i32) -> i1
      "linalg.yield"(%107) : (i1) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi1>) -> tensor<81xi1>
    "func.return"(%106) : (tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi1>) -> tensor<81xi1>, sym_name = "scalar_cmpi_uge_i32"}> ({
  ^bb0(%arg286: tensor<81xi32>, %arg287: tensor<81xi32>, %arg288: tensor<81xi1>):
    %104 = "linalg.generic"(%arg286, %arg287, %arg288) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg289: i32, %arg290: i32, %arg291: i1):
      %105 = "arith.cmpi"(%arg289, %arg290) <{predicate = 9 : i64}> : (i32, i32) -> i1
      "linalg.yield"(%105) : (i1) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi1>) -> tensor<81xi1>
    "func.return"(%104) : (tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi32>, tensor<9xf32>) -> tensor<9xf32>, sym_name = "scalar_sitofp_i32_to_f32"}> ({
  ^bb0(%arg282: tensor<9xi32>, %arg283: tensor<9xf32>):
    %102 = "linalg.generic"(%arg282, %arg283) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg284: i32, %arg285: f32):
      %103 = "arith.sitofp"(%arg284) : (i32) -> f32
      "linalg.yield"(%103) : (f32) -> ()
    }) : (tensor<9xi32>, tensor<9xf32>) -> tensor<9xf32>
    "func.return"(%102) : (tensor<9xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi32>, tensor<9xf32>) -> tensor<9xf32>, sym_name = "scalar_uitofp_i32_to_f32"}> ({
  ^bb0(%arg278: tensor<9xi32>, %arg279: tensor<9xf32>):
    %100 = "linalg.generic"(%arg278, %arg279) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg280: i32, %arg281: f32):
      %101 = "arith.uitofp"(%arg280) : (i32) -> f32
      "linalg.yield"(%101) : (f32) -> ()
    }) : (tensor<9xi32>, tensor<9xf32>) -> tensor<9xf32>
    "func.return"(%100) : (tensor<9xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi32>, tensor<9xindex>) -> tensor<9xindex>, sym_name = "scalar_index_cast_i32_to_index"}> ({
  ^bb0(%arg274: tensor<9xi32>, %arg275: tensor<9xindex>):
    %98 = "linalg.generic"(%arg274, %arg275) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg276: i32, %arg277: index):
      %99 = "arith.index_cast"(%arg276) : (i32) -> index
      "linalg.yield"(%99) : (index) -> ()
    }) : (tensor<9xi32>, tensor<9xindex>) -> tensor<9xindex>
    "func.return"(%98) : (tensor<9xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi32>, tensor<9xindex>) -> tensor<9xindex>, sym_name = "scalar_index_castui_i32_to_index"}> ({
  ^bb0(%arg270: tensor<9xi32>, %arg271: tensor<9xindex>):
    %96 = "linalg.generic"(%arg270, %arg271) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg272: i32, %arg273: index):
      %97 = "arith.index_castui"(%arg272) : (i32) -> index
      "linalg.yield"(%97) : (index) -> ()
    }) : (tensor<9xi32>, tensor<9xindex>) -> tensor<9xindex>
    "func.return"(%96) : (tensor<9xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<10xindex>, tensor<10xi32>) -> tensor<10xi32>, sym_name = "scalar_index_cast_index_to_i32"}> ({
  ^bb0(%arg266: tensor<10xindex>, %arg267: tensor<10xi32>):
    %94 = "linalg.generic"(%arg266, %arg267) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg268: index, %arg269: i32):
      %95 = "arith.index_cast"(%arg268) : (index) -> i32
      "linalg.yield"(%95) : (i32) -> ()
    }) : (tensor<10xindex>, tensor<10xi32>) -> tensor<10xi32>
    "func.return"(%94) : (tensor<10xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>, sym_name = "scalar_divsi_i32"}> ({
  ^bb0(%arg260: tensor<63xi32>, %arg261: tensor<63xi32>, %arg262: tensor<63xi32>):
    %92 = "linalg.generic"(%arg260, %arg261, %arg262) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg263: i32, %arg264: i32, %arg265: i32):
      %93 = "arith.divsi"(%arg263, %arg264) : (i32, i32) -> i32
      "linalg.yield"(%93) : (i32) -> ()
    }) : (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>
    "func.return"(%92) : (tensor<63xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>, sym_name = "scalar_remsi_i32"}> ({
  ^bb0(%arg254: tensor<63xi32>, %arg255: tensor<63xi32>, %arg256: tensor<63xi32>):
    %90 = "linalg.generic"(%arg254, %arg255, %arg256) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg257: i32, %arg258: i32, %arg259: i32):
      %91 = "arith.remsi"(%arg257, %arg258) : (i32, i32) -> i32
      "linalg.yield"(%91) : (i32) -> ()
    }) : (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>
    "func.return"(%90) : (tensor<63xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>, sym_name = "scalar_floordivsi_i32"}> ({
  ^bb0(%arg248: tensor<63xi32>, %arg249: tensor<63xi32>, %arg250: tensor<63xi32>):
    %88 = "linalg.generic"(%arg248, %arg249, %arg250) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg251: i32, %arg252: i32, %arg253: i32):
      %89 = "arith.floordivsi"(%arg251, %arg252) : (i32, i32) -> i32
      "linalg.yield"(%89) : (i32) -> ()
    }) : (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>
    "func.return"(%88) : (tensor<63xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>, sym_name = "scalar_divui_i32"}> ({
  ^bb0(%arg242: tensor<63xi32>, %arg243: tensor<63xi32>, %arg244: tensor<63xi32>):
    %86 = "linalg.generic"(%arg242, %arg243, %arg244) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg245: i32, %arg246: i32, %arg247: i32):
      %87 = "arith.divui"(%arg245, %arg246) : (i32, i32) -> i32
      "linalg.yield"(%87) : (i32) -> ()
    }) : (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>
    "func.return"(%86) : (tensor<63xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>, sym_name = "scalar_remui_i32"}> ({
  ^bb0(%arg236: tensor<63xi32>, %arg237: tensor<63xi32>, %arg238: tensor<63xi32>):
    %84 = "linalg.generic"(%arg236, %arg237, %arg238) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg239: i32, %arg240: i32, %arg241: i32):
      %85 = "arith.remui"(%arg239, %arg240) : (i32, i32) -> i32
      "linalg.yield"(%85) : (i32) -> ()
    }) : (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>
    "func.return"(%84) : (tensor<63xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>, sym_name = "scalar_ceildivui_i32"}> ({
  ^bb0(%arg230: tensor<63xi32>, %arg231: tensor<63xi32>, %arg232: tensor<63xi32>):
    %82 = "linalg.generic"(%arg230, %arg231, %arg232) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg233: i32, %arg234: i32, %arg235: i32):
      %83 = "arith.ceildivui"(%arg233, %arg234) : (i32, i32) -> i32
      "linalg.yield"(%83) : (i32) -> ()
    }) : (tensor<63xi32>, tensor<63xi32>, tensor<63xi32>) -> tensor<63xi32>
    "func.return"(%82) : (tensor<63xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi32>, tensor<36xi32>, tensor<36xi32>) -> tensor<36xi32>, sym_name = "scalar_shli_i32"}> ({
  ^bb0(%arg224: tensor<36xi32>, %arg225: tensor<36xi32>, %arg226: tensor<36xi32>):
    %80 = "linalg.generic"(%arg224, %arg225, %arg226) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg227: i32, %arg228: i32, %arg229: i32):
      %81 = "arith.shli"(%arg227, %arg228) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%81) : (i32) -> ()
    }) : (tensor<36xi32>, tensor<36xi32>, tensor<36xi32>) -> tensor<36xi32>
    "func.return"(%80) : (tensor<36xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi32>, tensor<36xi32>, tensor<36xi32>) -> tensor<36xi32>, sym_name = "scalar_shrsi_i32"}> ({
  ^bb0(%arg218: tensor<36xi32>, %arg219: tensor<36xi32>, %arg220: tensor<36xi32>):
    %78 = "linalg.generic"(%arg218, %arg219, %arg220) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg221: i32, %arg222: i32, %arg223: i32):
      %79 = "arith.shrsi"(%arg221, %arg222) : (i32, i32) -> i32
      "linalg.yield"(%79) : (i32) -> ()
    }) : (tensor<36xi32>, tensor<36xi32>, tensor<36xi32>) -> tensor<36xi32>
    "func.return"(%78) : (tensor<36xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi32>, tensor<36xi32>, tensor<36xi32>) -> tensor<36xi32>, sym_name = "scalar_shrui_i32"}> ({
  ^bb0(%arg212: tensor<36xi32>, %arg213: tensor<36xi32>, %arg214: tensor<36xi32>):
    %76 = "linalg.generic"(%arg212, %arg213, %arg214) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg215: i32, %arg216: i32, %arg217: i32):
      %77 = "arith.shrui"(%arg215, %arg216) : (i32, i32) -> i32
      "linalg.yield"(%77) : (i32) -> ()
    }) : (tensor<36xi32>, tensor<36xi32>, tensor<36xi32>) -> tensor<36xi32>
    "func.return"(%76) : (tensor<36xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>, sym_name = "scalar_ctlz_i32"}> ({
  ^bb0(%arg208: tensor<9xi32>, %arg209: tensor<9xi32>):
    %74 = "linalg.generic"(%arg208, %arg209) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg210: i32, %arg211: i32):
      %75 = "math.ctlz"(%arg210) : (i32) -> i32
      "linalg.yield"(%75) : (i32) -> ()
    }) : (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>
    "func.return"(%74) : (tensor<9xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>, sym_name = "scalar_cttz_i32"}> ({
  ^bb0(%arg204: tensor<9xi32>, %arg205: tensor<9xi32>):
    %72 = "linalg.generic"(%arg204, %arg205) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg206: i32, %arg207: i32):
      %73 = "math.cttz"(%arg206) : (i32) -> i32
      "linalg.yield"(%73) : (i32) -> ()
    }) : (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>
    "func.return"(%72) : (tensor<9xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>, sym_name = "scalar_ctpop_i32"}> ({
  ^bb0(%arg200: tensor<9xi32>, %arg201: tensor<9xi32>):
    %70 = "linalg.generic"(%arg200, %arg201) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg202: i32, %arg203: i32):
      %71 = "math.ctpop"(%arg202) : (i32) -> i32
      "linalg.yield"(%71) : (i32) -> ()
    }) : (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>
    "func.return"(%70) : (tensor<9xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>, sym_name = "scalar_absi_i32"}> ({
  ^bb0(%arg196: tensor<9xi32>, %arg197: tensor<9xi32>):
    %68 = "linalg.generic"(%arg196, %arg197) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg198: i32, %arg199: i32):
      %69 = "math.absi"(%arg198) : (i32) -> i32
      "linalg.yield"(%69) : (i32) -> ()
    }) : (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>
    "func.return"(%68) : (tensor<9xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<48xi32>, tensor<48xi32>, tensor<48xi32>) -> tensor<48xi32>, sym_name = "scalar_ipowi_i32"}> ({
  ^bb0(%arg190: tensor<48xi32>, %arg191: tensor<48xi32>, %arg192: tensor<48xi32>):
    %66 = "linalg.generic"(%arg190, %arg191, %arg192) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg193: i32, %arg194: i32, %arg195: i32):
      %67 = "math.ipowi"(%arg193, %arg194) : (i32, i32) -> i32
      "linalg.yield"(%67) : (i32) -> ()
    }) : (tensor<48xi32>, tensor<48xi32>, tensor<48xi32>) -> tensor<48xi32>
    "func.return"(%66) : (tensor<48xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>, tensor<81xi1>) -> (tensor<81xi32>, tensor<81xi1>), sym_name = "scalar_addui_extended_i32_i1"}> ({
  ^bb0(%arg182: tensor<81xi32>, %arg183: tensor<81xi32>, %arg184: tensor<81xi32>, %arg185: tensor<81xi1>):
    %64:2 = "linalg.generic"(%arg182, %arg183, %arg184, %arg185) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg186: i32, %arg187: i32, %arg188: i32, %arg189: i1):
      %65:2 = "arith.addui_extended"(%arg186, %arg187) : (i32, i32) -> (i32, i1)
      "linalg.yield"(%65#0, %65#1) : (i32, i1) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>, tensor<81xi1>) -> (tensor<81xi32>, tensor<81xi1>)
    "func.return"(%64#0, %64#1) : (tensor<81xi32>, tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> (tensor<81xi32>, tensor<81xi32>), sym_name = "scalar_mului_extended_i32"}> ({
  ^bb0(%arg174: tensor<81xi32>, %arg175: tensor<81xi32>, %arg176: tensor<81xi32>, %arg177: tensor<81xi32>):
    %62:2 = "linalg.generic"(%arg174, %arg175, %arg176, %arg177) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg178: i32, %arg179: i32, %arg180: i32, %arg181: i32):
      %63:2 = "arith.mului_extended"(%arg178, %arg179) : (i32, i32) -> (i32, i32)
      "linalg.yield"(%63#0, %63#1) : (i32, i32) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> (tensor<81xi32>, tensor<81xi32>)
    "func.return"(%62#0, %62#1) : (tensor<81xi32>, tensor<81xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> (tensor<81xi32>, tensor<81xi32>), sym_name = "scalar_mulsi_extended_i32"}> ({
  ^bb0(%arg166: tensor<81xi32>, %arg167: tensor<81xi32>, %arg168: tensor<81xi32>, %arg169: tensor<81xi32>):
    %60:2 = "linalg.generic"(%arg166, %arg167, %arg168, %arg169) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg170: i32, %arg171: i32, %arg172: i32, %arg173: i32):
      %61:2 = "arith.mulsi_extended"(%arg170, %arg171) : (i32, i32) -> (i32, i32)
      "linalg.yield"(%61#0, %61#1) : (i32, i32) -> ()
    }) : (tensor<81xi32>, tensor<81xi32>, tensor<81xi32>, tensor<81xi32>) -> (tensor<81xi32>, tensor<81xi32>)
    "func.return"(%60#0, %60#1) : (tensor<81xi32>, tensor<81xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>, sym_name = "scalar_addi_i64"}> ({
  ^bb0(%arg160: tensor<81xi64>, %arg161: tensor<81xi64>, %arg162: tensor<81xi64>):
    %58 = "linalg.generic"(%arg160, %arg161, %arg162) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg163: i64, %arg164: i64, %arg165: i64):
      %59 = "arith.addi"(%arg163, %arg164) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      "linalg.yield"(%59) : (i64) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>
    "func.return"(%58) : (tensor<81xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>, sym_name = "scalar_subi_i64"}> ({
  ^bb0(%arg154: tensor<81xi64>, %arg155: tensor<81xi64>, %arg156: tensor<81xi64>):
    %56 = "linalg.generic"(%arg154, %arg155, %arg156) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg157: i64, %arg158: i64, %arg159: i64):
      %57 = "arith.subi"(%arg157, %arg158) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      "linalg.yield"(%57) : (i64) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>
    "func.return"(%56) : (tensor<81xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>, sym_name = "scalar_muli_i64"}> ({
  ^bb0(%arg148: tensor<81xi64>, %arg149: tensor<81xi64>, %arg150: tensor<81xi64>):
    %54 = "linalg.generic"(%arg148, %arg149, %arg150) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg151: i64, %arg152: i64, %arg153: i64):
      %55 = "arith.muli"(%arg151, %arg152) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      "linalg.yield"(%55) : (i64) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>
    "func.return"(%54) : (tensor<81xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>, sym_name = "scalar_maxsi_i64"}> ({
  ^bb0(%arg142: tensor<81xi64>, %arg143: tensor<81xi64>, %arg144: tensor<81xi64>):
    %52 = "linalg.generic"(%arg142, %arg143, %arg144) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg145: i64, %arg146: i64, %arg147: i64):
      %53 = "arith.maxsi"(%arg145, %arg146) : (i64, i64) -> i64
      "linalg.yield"(%53) : (i64) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>
    "func.return"(%52) : (tensor<81xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>, sym_name = "scalar_minui_i64"}> ({
  ^bb0(%arg136: tensor<81xi64>, %arg137: tensor<81xi64>, %arg138: tensor<81xi64>):
    %50 = "linalg.generic"(%arg136, %arg137, %arg138) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg139: i64, %arg140: i64, %arg141: i64):
      %51 = "arith.minui"(%arg139, %arg140) : (i64, i64) -> i64
      "linalg.yield"(%51) : (i64) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> tensor<81xi64>
    "func.return"(%50) : (tensor<81xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi1>) -> tensor<81xi1>, sym_name = "scalar_cmpi_slt_i64"}> ({
  ^bb0(%arg130: tensor<81xi64>, %arg131: tensor<81xi64>, %arg132: tensor<81xi1>):
    %48 = "linalg.generic"(%arg130, %arg131, %arg132) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg133: i64, %arg134: i64, %arg135: i1):
      %49 = "arith.cmpi"(%arg133, %arg134) <{predicate = 2 : i64}> : (i64, i64) -> i1
      "linalg.yield"(%49) : (i1) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi1>) -> tensor<81xi1>
    "func.return"(%48) : (tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi1>) -> tensor<81xi1>, sym_name = "scalar_cmpi_uge_i64"}> ({
  ^bb0(%arg124: tensor<81xi64>, %arg125: tensor<81xi64>, %arg126: tensor<81xi1>):
    %46 = "linalg.generic"(%arg124, %arg125, %arg126) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg127: i64, %arg128: i64, %arg129: i1):
      %47 = "arith.cmpi"(%arg127, %arg128) <{predicate = 9 : i64}> : (i64, i64) -> i1
      "linalg.yield"(%47) : (i1) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi1>) -> tensor<81xi1>
    "func.return"(%46) : (tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi64>, tensor<9xf32>) -> tensor<9xf32>, sym_name = "scalar_sitofp_i64_to_f32"}> ({
  ^bb0(%arg120: tensor<9xi64>, %arg121: tensor<9xf32>):
    %44 = "linalg.generic"(%arg120, %arg121) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg122: i64, %arg123: f32):
      %45 = "arith.sitofp"(%arg122) : (i64) -> f32
      "linalg.yield"(%45) : (f32) -> ()
    }) : (tensor<9xi64>, tensor<9xf32>) -> tensor<9xf32>
    "func.return"(%44) : (tensor<9xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi64>, tensor<9xf32>) -> tensor<9xf32>, sym_name = "scalar_uitofp_i64_to_f32"}> ({
  ^bb0(%arg116: tensor<9xi64>, %arg117: tensor<9xf32>):
    %42 = "linalg.generic"(%arg116, %arg117) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg118: i64, %arg119: f32):
      %43 = "arith.uitofp"(%arg118) : (i64) -> f32
      "linalg.yield"(%43) : (f32) -> ()
    }) : (tensor<9xi64>, tensor<9xf32>) -> tensor<9xf32>
    "func.return"(%42) : (tensor<9xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi64>, tensor<9xindex>) -> tensor<9xindex>, sym_name = "scalar_index_cast_i64_to_index"}> ({
  ^bb0(%arg112: tensor<9xi64>, %arg113: tensor<9xindex>):
    %40 = "linalg.generic"(%arg112, %arg113) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg114: i64, %arg115: index):
      %41 = "arith.index_cast"(%arg114) : (i64) -> index
      "linalg.yield"(%41) : (index) -> ()
    }) : (tensor<9xi64>, tensor<9xindex>) -> tensor<9xindex>
    "func.return"(%40) : (tensor<9xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi64>, tensor<9xindex>) -> tensor<9xindex>, sym_name = "scalar_index_castui_i64_to_index"}> ({
  ^bb0(%arg108: tensor<9xi64>, %arg109: tensor<9xindex>):
    %38 = "linalg.generic"(%arg108, %arg109) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg110: i64, %arg111: index):
      %39 = "arith.index_castui"(%arg110) : (i64) -> index
      "linalg.yield"(%39) : (index) -> ()
    }) : (tensor<9xi64>, tensor<9xindex>) -> tensor<9xindex>
    "func.return"(%38) : (tensor<9xindex>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<10xindex>, tensor<10xi64>) -> tensor<10xi64>, sym_name = "scalar_index_cast_index_to_i64"}> ({
  ^bb0(%arg104: tensor<10xindex>, %arg105: tensor<10xi64>):
    %36 = "linalg.generic"(%arg104, %arg105) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg106: index, %arg107: i64):
      %37 = "arith.index_cast"(%arg106) : (index) -> i64
      "linalg.yield"(%37) : (i64) -> ()
    }) : (tensor<10xindex>, tensor<10xi64>) -> tensor<10xi64>
    "func.return"(%36) : (tensor<10xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>, sym_name = "scalar_divsi_i64"}> ({
  ^bb0(%arg98: tensor<63xi64>, %arg99: tensor<63xi64>, %arg100: tensor<63xi64>):
    %34 = "linalg.generic"(%arg98, %arg99, %arg100) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg101: i64, %arg102: i64, %arg103: i64):
      %35 = "arith.divsi"(%arg101, %arg102) : (i64, i64) -> i64
      "linalg.yield"(%35) : (i64) -> ()
    }) : (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>
    "func.return"(%34) : (tensor<63xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>, sym_name = "scalar_remsi_i64"}> ({
  ^bb0(%arg92: tensor<63xi64>, %arg93: tensor<63xi64>, %arg94: tensor<63xi64>):
    %32 = "linalg.generic"(%arg92, %arg93, %arg94) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg95: i64, %arg96: i64, %arg97: i64):
      %33 = "arith.remsi"(%arg95, %arg96) : (i64, i64) -> i64
      "linalg.yield"(%33) : (i64) -> ()
    }) : (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>
    "func.return"(%32) : (tensor<63xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>, sym_name = "scalar_floordivsi_i64"}> ({
  ^bb0(%arg86: tensor<63xi64>, %arg87: tensor<63xi64>, %arg88: tensor<63xi64>):
    %30 = "linalg.generic"(%arg86, %arg87, %arg88) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg89: i64, %arg90: i64, %arg91: i64):
      %31 = "arith.floordivsi"(%arg89, %arg90) : (i64, i64) -> i64
      "linalg.yield"(%31) : (i64) -> ()
    }) : (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>
    "func.return"(%30) : (tensor<63xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>, sym_name = "scalar_divui_i64"}> ({
  ^bb0(%arg80: tensor<63xi64>, %arg81: tensor<63xi64>, %arg82: tensor<63xi64>):
    %28 = "linalg.generic"(%arg80, %arg81, %arg82) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg83: i64, %arg84: i64, %arg85: i64):
      %29 = "arith.divui"(%arg83, %arg84) : (i64, i64) -> i64
      "linalg.yield"(%29) : (i64) -> ()
    }) : (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>
    "func.return"(%28) : (tensor<63xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>, sym_name = "scalar_remui_i64"}> ({
  ^bb0(%arg74: tensor<63xi64>, %arg75: tensor<63xi64>, %arg76: tensor<63xi64>):
    %26 = "linalg.generic"(%arg74, %arg75, %arg76) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg77: i64, %arg78: i64, %arg79: i64):
      %27 = "arith.remui"(%arg77, %arg78) : (i64, i64) -> i64
      "linalg.yield"(%27) : (i64) -> ()
    }) : (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>
    "func.return"(%26) : (tensor<63xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>, sym_name = "scalar_ceildivui_i64"}> ({
  ^bb0(%arg68: tensor<63xi64>, %arg69: tensor<63xi64>, %arg70: tensor<63xi64>):
    %24 = "linalg.generic"(%arg68, %arg69, %arg70) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg71: i64, %arg72: i64, %arg73: i64):
      %25 = "arith.ceildivui"(%arg71, %arg72) : (i64, i64) -> i64
      "linalg.yield"(%25) : (i64) -> ()
    }) : (tensor<63xi64>, tensor<63xi64>, tensor<63xi64>) -> tensor<63xi64>
    "func.return"(%24) : (tensor<63xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi64>, tensor<36xi64>, tensor<36xi64>) -> tensor<36xi64>, sym_name = "scalar_shli_i64"}> ({
  ^bb0(%arg62: tensor<36xi64>, %arg63: tensor<36xi64>, %arg64: tensor<36xi64>):
    %22 = "linalg.generic"(%arg62, %arg63, %arg64) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg65: i64, %arg66: i64, %arg67: i64):
      %23 = "arith.shli"(%arg65, %arg66) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      "linalg.yield"(%23) : (i64) -> ()
    }) : (tensor<36xi64>, tensor<36xi64>, tensor<36xi64>) -> tensor<36xi64>
    "func.return"(%22) : (tensor<36xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi64>, tensor<36xi64>, tensor<36xi64>) -> tensor<36xi64>, sym_name = "scalar_shrsi_i64"}> ({
  ^bb0(%arg56: tensor<36xi64>, %arg57: tensor<36xi64>, %arg58: tensor<36xi64>):
    %20 = "linalg.generic"(%arg56, %arg57, %arg58) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg59: i64, %arg60: i64, %arg61: i64):
      %21 = "arith.shrsi"(%arg59, %arg60) : (i64, i64) -> i64
      "linalg.yield"(%21) : (i64) -> ()
    }) : (tensor<36xi64>, tensor<36xi64>, tensor<36xi64>) -> tensor<36xi64>
    "func.return"(%20) : (tensor<36xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<36xi64>, tensor<36xi64>, tensor<36xi64>) -> tensor<36xi64>, sym_name = "scalar_shrui_i64"}> ({
  ^bb0(%arg50: tensor<36xi64>, %arg51: tensor<36xi64>, %arg52: tensor<36xi64>):
    %18 = "linalg.generic"(%arg50, %arg51, %arg52) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg53: i64, %arg54: i64, %arg55: i64):
      %19 = "arith.shrui"(%arg53, %arg54) : (i64, i64) -> i64
      "linalg.yield"(%19) : (i64) -> ()
    }) : (tensor<36xi64>, tensor<36xi64>, tensor<36xi64>) -> tensor<36xi64>
    "func.return"(%18) : (tensor<36xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi64>, tensor<9xi64>) -> tensor<9xi64>, sym_name = "scalar_ctlz_i64"}> ({
  ^bb0(%arg46: tensor<9xi64>, %arg47: tensor<9xi64>):
    %16 = "linalg.generic"(%arg46, %arg47) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg48: i64, %arg49: i64):
      %17 = "math.ctlz"(%arg48) : (i64) -> i64
      "linalg.yield"(%17) : (i64) -> ()
    }) : (tensor<9xi64>, tensor<9xi64>) -> tensor<9xi64>
    "func.return"(%16) : (tensor<9xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi64>, tensor<9xi64>) -> tensor<9xi64>, sym_name = "scalar_cttz_i64"}> ({
  ^bb0(%arg42: tensor<9xi64>, %arg43: tensor<9xi64>):
    %14 = "linalg.generic"(%arg42, %arg43) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg44: i64, %arg45: i64):
      %15 = "math.cttz"(%arg44) : (i64) -> i64
      "linalg.yield"(%15) : (i64) -> ()
    }) : (tensor<9xi64>, tensor<9xi64>) -> tensor<9xi64>
    "func.return"(%14) : (tensor<9xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi64>, tensor<9xi64>) -> tensor<9xi64>, sym_name = "scalar_ctpop_i64"}> ({
  ^bb0(%arg38: tensor<9xi64>, %arg39: tensor<9xi64>):
    %12 = "linalg.generic"(%arg38, %arg39) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg40: i64, %arg41: i64):
      %13 = "math.ctpop"(%arg40) : (i64) -> i64
      "linalg.yield"(%13) : (i64) -> ()
    }) : (tensor<9xi64>, tensor<9xi64>) -> tensor<9xi64>
    "func.return"(%12) : (tensor<9xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<9xi64>, tensor<9xi64>) -> tensor<9xi64>, sym_name = "scalar_absi_i64"}> ({
  ^bb0(%arg34: tensor<9xi64>, %arg35: tensor<9xi64>):
    %10 = "linalg.generic"(%arg34, %arg35) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg36: i64, %arg37: i64):
      %11 = "math.absi"(%arg36) : (i64) -> i64
      "linalg.yield"(%11) : (i64) -> ()
    }) : (tensor<9xi64>, tensor<9xi64>) -> tensor<9xi64>
    "func.return"(%10) : (tensor<9xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<48xi64>, tensor<48xi64>, tensor<48xi64>) -> tensor<48xi64>, sym_name = "scalar_ipowi_i64"}> ({
  ^bb0(%arg28: tensor<48xi64>, %arg29: tensor<48xi64>, %arg30: tensor<48xi64>):
    %8 = "linalg.generic"(%arg28, %arg29, %arg30) <{indexing_maps = [#map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg31: i64, %arg32: i64, %arg33: i64):
      %9 = "math.ipowi"(%arg31, %arg32) : (i64, i64) -> i64
      "linalg.yield"(%9) : (i64) -> ()
    }) : (tensor<48xi64>, tensor<48xi64>, tensor<48xi64>) -> tensor<48xi64>
    "func.return"(%8) : (tensor<48xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>, tensor<81xi1>) -> (tensor<81xi64>, tensor<81xi1>), sym_name = "scalar_addui_extended_i64_i1"}> ({
  ^bb0(%arg20: tensor<81xi64>, %arg21: tensor<81xi64>, %arg22: tensor<81xi64>, %arg23: tensor<81xi1>):
    %6:2 = "linalg.generic"(%arg20, %arg21, %arg22, %arg23) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg24: i64, %arg25: i64, %arg26: i64, %arg27: i1):
      %7:2 = "arith.addui_extended"(%arg24, %arg25) : (i64, i64) -> (i64, i1)
      "linalg.yield"(%7#0, %7#1) : (i64, i1) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>, tensor<81xi1>) -> (tensor<81xi64>, tensor<81xi1>)
    "func.return"(%6#0, %6#1) : (tensor<81xi64>, tensor<81xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> (tensor<81xi64>, tensor<81xi64>), sym_name = "scalar_mului_extended_i64"}> ({
  ^bb0(%arg12: tensor<81xi64>, %arg13: tensor<81xi64>, %arg14: tensor<81xi64>, %arg15: tensor<81xi64>):
    %4:2 = "linalg.generic"(%arg12, %arg13, %arg14, %arg15) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg16: i64, %arg17: i64, %arg18: i64, %arg19: i64):
      %5:2 = "arith.mului_extended"(%arg16, %arg17) : (i64, i64) -> (i64, i64)
      "linalg.yield"(%5#0, %5#1) : (i64, i64) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> (tensor<81xi64>, tensor<81xi64>)
    "func.return"(%4#0, %4#1) : (tensor<81xi64>, tensor<81xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> (tensor<81xi64>, tensor<81xi64>), sym_name = "scalar_mulsi_extended_i64"}> ({
  ^bb0(%arg4: tensor<81xi64>, %arg5: tensor<81xi64>, %arg6: tensor<81xi64>, %arg7: tensor<81xi64>):
    %2:2 = "linalg.generic"(%arg4, %arg5, %arg6, %arg7) <{indexing_maps = [#map19, #map19, #map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg8: i64, %arg9: i64, %arg10: i64, %arg11: i64):
      %3:2 = "arith.mulsi_extended"(%arg8, %arg9) : (i64, i64) -> (i64, i64)
      "linalg.yield"(%3#0, %3#1) : (i64, i64) -> ()
    }) : (tensor<81xi64>, tensor<81xi64>, tensor<81xi64>, tensor<81xi64>) -> (tensor<81xi64>, tensor<81xi64>)
    "func.return"(%2#0, %2#1) : (tensor<81xi64>, tensor<81xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2xi32>, tensor<2xi8>) -> tensor<2xi8>, sym_name = "scalar_trunci_overflow_nsw_i32_to_i8"}> ({
  ^bb0(%arg0: tensor<2xi32>, %arg1: tensor<2xi8>):
    %0 = "linalg.generic"(%arg0, %arg1) <{indexing_maps = [#map19, #map19], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg2: i32, %arg3: i8):
      %1 = "arith.trunci"(%arg2) <{overflowFlags = #arith.overflow<nsw>}> : (i32) -> i8
      "linalg.yield"(%1) : (i8) -> ()
    }) : (tensor<2xi32>, tensor<2xi8>) -> tensor<2xi8>
    "func.return"(%0) : (tensor<2xi8>) -> ()
  }) : () -> ()
}) : () -> ()

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000C03F000000C0"
    }
  }
#-}

