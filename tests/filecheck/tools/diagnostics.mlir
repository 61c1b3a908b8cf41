// RUN: pullback-opt %s --split-input-file --verify-diagnostics

func.func @misspelt(%x: tensor<f32>) {
  // expected-error @+1 {{there is no operation 'graph.mutliply'; did you mean 'graph.multiply'?}}
  %y = graph.mutliply %x, %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  func.return
}

// -----

func.func @use_before_definition(%x: tensor<f32>) {
  // expected-error @below {{graph.add: %z is used before it is defined}}
  %y = graph.add %x, %z : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %z = graph.add %x, %y : (tensor<f32>, tensor<f32>) -> tensor<f32>
  func.return
}

// -----

func.func @never_defined() -> tensor<f32> {
  func.return %y : tensor<f32> // expected-error {{%y is not defined here}}
}

// -----

func.func @leaks_from_a_region(%c: tensor<i1>) {
  graph.if %c {
    %y = tsr.neg %z : (tensor<f32>) -> tensor<f32>
    // expected-error @above {{%z is used before it is defined, or outside its region}}
    graph.yield
  } else {
    %z = graph.constant dense<1.0> : tensor<f32>
    graph.yield
  }
  func.return
}

// -----

// expected-error @+1 {{the body must end in func.return}}
func.func @no_terminator(%x: tensor<f32>) {
  %y = tsr.neg %x : (tensor<f32>) -> tensor<f32>
}

// -----

func.func @early_return() {
  func.return // expected-error {{must be the last operation}}
  func.return
}

// -----

func.func @wrong_result(%x: tensor<f32>) -> tensor<f64> {
  func.return %x : tensor<f32> // expected-error {{@wrong_result returns (tensor<f64>), not (tensor<f32>)}}
}

// -----

func.func @twice() { func.return }
func.func @twice() { func.return } // expected-error {{@twice is defined twice}}

// -----

func.func @caller() {
  func.call @calller() : () -> () // expected-error {{there is no function @calller; did you mean 'caller'?}}
  func.return
}

// -----

func.func @wrong_call(%x: tensor<f32>) {
  func.call @wrong_call() : () -> () // expected-error-re {{has the type {{.*}}, but is called as () -> ()}}
  func.return
}

// -----

func.func @long(%x: tensor<2xf128>) { func.return } // expected-error {{elements must be i1, i8 to i64, ui8 to ui64, f16, bf16}}

// -----

func.func @unranked(%x: tensor<*xf32>) { func.return } // expected-error {{a tensor needs a rank}}

// -----

func.func @undeclared(%x: !graph.adt<@List>) { func.return } // expected-error {{there is no data type @List}}

// -----

func.func @bare_scalar(%x: f32) {
  %y = tsr.neg %x : (f32) -> f32 // expected-error {{a scalar is a tensor of rank 0}}
  func.return
}

// -----

func.func @narrowed() {
  %y = graph.constant dense<3000000000> : tensor<i32> // expected-error {{3000000000 does not fit in int32}}
  func.return
}

// -----

%y = graph.constant dense<1> : tensor<i32> // expected-error {{a module holds only functions and declarations}}

// -----

func.func @halves_in_a_kernel(%x: tensor<2xf16>) -> tensor<2xf16> {
  // expected-error @+1 {{within a kernel, tsr.neg cannot take f16 or bf16}}
  %y = tsr.kernel (%a = %x) : (tensor<2xf16>) -> tensor<2xf16> {
    %n = tsr.neg %a : (tensor<2xf16>) -> tensor<2xf16>
    graph.yield %n : tensor<2xf16>
  }
  func.return %y : tensor<2xf16>
}
