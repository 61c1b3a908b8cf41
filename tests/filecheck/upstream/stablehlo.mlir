// RUN: pullback-opt %s --import-upstream --split-input-file --verify-diagnostics | filecheck %s

// A loop that counts carries neither its counter, nor its bound, nor what it only reads.
// CHECK-LABEL: func.func @counts
// CHECK: graph.for {{.*}} (%{{[^,]*}} = %{{[^,]*}}) : (tensor<3xf32>)
// CHECK-NOT: graph.while
func.func @counts(%x: tensor<3xf32>, %n: tensor<i32>) -> tensor<3xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0:4 = stablehlo.while(%i = %zero, %stop = %n, %w = %x, %y = %x) : tensor<i32>, tensor<i32>, tensor<3xf32>, tensor<3xf32>
  cond {
    %more = stablehlo.compare LT, %i, %stop, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %z = stablehlo.multiply %y, %w : tensor<3xf32>
    stablehlo.return %next, %stop, %w, %z : tensor<i32>, tensor<i32>, tensor<3xf32>, tensor<3xf32>
  }
  return %0#3 : tensor<3xf32>
}

// One whose bound moves does not count.
// CHECK-LABEL: func.func @meets
// CHECK: graph.while
func.func @meets(%m: tensor<i32>, %n: tensor<i32>) -> tensor<i32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %0:2 = stablehlo.while(%i = %m, %j = %n) : tensor<i32>, tensor<i32>
  cond {
    %stop = stablehlo.add %j, %one : tensor<i32>
    %more = stablehlo.compare LT, %i, %stop, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %up = stablehlo.add %i, %one : tensor<i32>
    %down = stablehlo.subtract %j, %one : tensor<i32>
    stablehlo.return %up, %down : tensor<i32>, tensor<i32>
  }
  return %0#0 : tensor<i32>
}

// The zeros of a transposed convolution are never multiplied.
// CHECK-LABEL: func.func @transposed
// CHECK: tsr.conv_input_grad {{.*}}strides = [2]
func.func @transposed(%x: tensor<1x4x2xf32>, %w: tensor<3x2x5xf32>) -> tensor<1x9x5xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[2, 2]], lhs_dilate = [2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x2xf32>, tensor<3x2x5xf32>) -> tensor<1x9x5xf32>
  return %y : tensor<1x9x5xf32>
}

// -----

func.func @routine(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{it calls sharpen, a routine of XLA}}
  %y = stablehlo.custom_call @sharpen(%x) {backend_config = ""} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @incomplete(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{expected the attribute 'permutation'}}
  %y = "stablehlo.transpose"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// expected-error @+1 {{not f8E5M2}}
func.func @short(%x: tensor<2xf8E5M2>) -> tensor<2xf8E5M2> {
  return %x : tensor<2xf8E5M2>
}
