// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#include "SurefootComponent.h"

#include "Engine/TextureRenderTarget2D.h"
#include "Engine/World.h"
#include "Kismet/GameplayStatics.h"
#include "Misc/App.h"
#include "TextureResource.h"
#include "surefoot.h"

DEFINE_LOG_CATEGORY_STATIC(LogSurefoot, Log, All);

namespace
{
	/** Keeps UTF-8 copies of names for as long as the header needs them. */
	struct FNames
	{
		TArray<TUniquePtr<FTCHARToUTF8>> Kept;

		const char* operator()(const FString& Text)
		{
			return reinterpret_cast<const char*>(Kept.Add_GetRef(MakeUnique<FTCHARToUTF8>(*Text))->Get());
		}
	};

	TArray<surefoot_part> ToParts(const TArray<FSurefootField>& Fields, FNames& Utf8)
	{
		TArray<surefoot_part> Parts;
		for (const FSurefootField& F : Fields)
		{
			Parts.Add(F.Categories > 0 ? surefoot_categories(Utf8(F.Name), F.Categories, F.Count) : surefoot_floats(Utf8(F.Name), F.Count));
			Parts.Last().critic_only = F.bCriticOnly;
		}
		return Parts;
	}

	void Declare(surefoot* Link, const FSurefootGroup& Group)
	{
		FNames Utf8;
		TArray<surefoot_part> Fields = ToParts(Group.Observation, Utf8), Heads;
		for (const FSurefootImage& I : Group.Images)
		{
			Fields.Add(surefoot_image(Utf8(I.Name), I.Height, I.Width, I.Channels));
		}
		for (const FSurefootHead& H : Group.Action)
		{
			Heads.Add(H.Kind == ESurefootHeadKind::Continuous ? surefoot_continuous(Utf8(H.Name), H.Low, H.High, H.Count)
				: H.Kind == ESurefootHeadKind::Discrete ? surefoot_discrete(Utf8(H.Name), H.Choices, H.Count)
				: surefoot_binary(Utf8(H.Name), H.Count));
		}
		surefoot_group(Link, Utf8(Group.Name), Fields.GetData(), Fields.Num(), Heads.GetData(), Heads.Num());
	}

	// Blueprint's enumerations begin at 0, and the header's at 1.
	surefoot_ending ToEnding(ESurefootEnding Why) { return static_cast<surefoot_ending>(static_cast<int>(Why) + 1); }

	surefoot_vec3 ToVec3(const FVector& V) { return {V.X, V.Y, V.Z}; }

	surefoot_pose ToPose(const FTransform& T)
	{
		const FQuat Q = T.GetRotation();
		return {ToVec3(T.GetLocation()), {Q.X, Q.Y, Q.Z, Q.W}};
	}

	float* AddThree(TArray<float>& Values)
	{
		const int32 First = Values.AddUninitialized(3);
		return &Values[First];
	}
}

void USurefootComponent::BeginPlay()
{
	Super::BeginPlay();
	FNames Utf8;
	surefoot_config Config = {};
	Config.name = Utf8(UGameplayStatics::GetCurrentLevelName(this));
	Config.address = Utf8(Address);
	Config.endless = bEndless;
	Link = surefoot_open(&Config);
	surefoot_pace(Link, 1.0 / TicksPerSecond, TicksPerDecision);
	for (const FSurefootGroup& Group : Groups)
	{
		Declare(Link, Group);
	}
	for (const FString& Team : Teams)
	{
		surefoot_team(Link, Utf8(Team));
	}
	if (!StateFields.IsEmpty())
	{
		const TArray<surefoot_part> Parts = ToParts(StateFields, Utf8);
		surefoot_declare_state(Link, Parts.GetData(), Parts.Num());
	}
	for (const FString& Name : NumberOptions)
	{
		surefoot_declare_number(Link, Utf8(Name));
	}
	// A component's own tick would be too late to hold the world still.
	FWorldDelegates::OnWorldTickStart.AddUObject(this, &USurefootComponent::BeforeTick);
}

void USurefootComponent::EndPlay(EEndPlayReason::Type Reason)
{
	FWorldDelegates::OnWorldTickStart.RemoveAll(this);
	SetTraining(false);
	Hold(false);
	surefoot_close(Link);
	Link = nullptr;
	Super::EndPlay(Reason);
}

void USurefootComponent::BeforeTick(UWorld* World, ELevelTick, float DeltaSeconds)
{
	if (World != GetWorld())
	{
		return;
	}
	Hold(false);
	if (World->IsPaused()) // by the editor, or by the game
	{
		surefoot_pause(Link);
		return;
	}
	while (Link)
	{
		switch (surefoot_tick(Link, bTraining ? Patience : 0))
		{
		case SUREFOOT_RESET:
			OnReset.Broadcast(static_cast<int32>(surefoot_seed(Link)));
			break;
		case SUREFOOT_STEP:
			OnAct.Broadcast();
			break;
		case SUREFOOT_REPORT:
			OnReport.Broadcast();
			surefoot_send(Link);
			if (!bTraining) // this frame's length was chosen before the step was fixed
			{
				SetTraining(true);
				Hold(true);
				return;
			}
			break;
		case SUREFOOT_SIMULATE:
			return;
		case SUREFOOT_WAITING:
			Hold(true);
			return;
		case SUREFOOT_QUIT:
			FPlatformMisc::RequestExit(false);
			return;
		case SUREFOOT_FAILED:
			UE_LOG(LogSurefoot, Error, TEXT("%s"), UTF8_TO_TCHAR(surefoot_message(Link)));
			surefoot_close(Link);
			Link = nullptr;
			break;
		case SUREFOOT_OFFLINE:
			PlayAlone(DeltaSeconds);
			return;
		}
	}
	PlayAlone(DeltaSeconds);
}

void USurefootComponent::PlayAlone(float DeltaSeconds)
{
	SetTraining(false);
	const double Interval = static_cast<double>(TicksPerDecision) / TicksPerSecond;
	SinceDecision += DeltaSeconds;
	if (SinceDecision >= Interval)
	{
		SinceDecision = FMath::Fmod(SinceDecision, Interval);
		OnDecideAlone.Broadcast();
	}
}

void USurefootComponent::SetTraining(bool bNow)
{
	if (bNow == bTraining)
	{
		return;
	}
	bTraining = bNow;
	if (bNow)
	{
		bHadFixedStep = FApp::UseFixedTimeStep();
		EarlierStep = FApp::GetFixedDeltaTime();
	}
	FApp::SetUseFixedTimeStep(bNow || bHadFixedStep);
	FApp::SetFixedDeltaTime(bNow ? 1.0 / TicksPerSecond : EarlierStep);
}

void USurefootComponent::Hold(bool bNow)
{
	if (bNow == bHolding)
	{
		return;
	}
	bHolding = bNow;
	if (!UGameplayStatics::SetGamePaused(this, bNow) && bNow)
	{
		UE_LOG(LogSurefoot, Error, TEXT("The game cannot be paused, so it ran on without the trainer. It needs a player controller and a pauseable game mode."));
	}
}

int32 USurefootComponent::Join(const FString& Name, const FString& Group)
{
	return Admit(surefoot_join(Link, TCHAR_TO_UTF8(*Name), TCHAR_TO_UTF8(*Group)), Group);
}

int32 USurefootComponent::JoinTeam(const FString& Name, const FString& Team, const FString& Group)
{
	return Admit(surefoot_join_team(Link, TCHAR_TO_UTF8(*Name), TCHAR_TO_UTF8(*Group), TCHAR_TO_UTF8(*Team)), Group);
}

int32 USurefootComponent::Admit(int32 Agent, const FString& Group)
{
	const FSurefootGroup* Found = Groups.FindByPredicate([&](const FSurefootGroup& G) { return G.Name.Equals(Group); });
	AgentImages.Add(Agent).Declared = Found ? Found->Images : TArray<FSurefootImage>();
	return Agent;
}

const FSurefootImage* USurefootComponent::FindImage(int32 Agent, const FString& Name)
{
	const FSurefootImage* Image = AgentImages.FindOrAdd(Agent).Declared.FindByPredicate([&](const FSurefootImage& I) { return I.Name == Name; });
	if (!Image)
	{
		ReportError(FString::Printf(TEXT("agent number %d has not joined a group that has the image %s"), Agent, *Name));
	}
	return Image;
}

void USurefootComponent::SetImage(int32 Agent, const FString& Name, const TArray<uint8>& Pixels)
{
	const FSurefootImage* Image = FindImage(Agent, Name);
	if (!Image)
	{
		return;
	}
	const int32 Bytes = Image->Height * Image->Width * Image->Channels;
	if (Pixels.Num() != Bytes)
	{
		ReportError(FString::Printf(TEXT("the image %s has %d bytes, and was declared with %d"), *Name, Pixels.Num(), Bytes));
		return;
	}
	AgentImages[Agent].Given.Add(Name, Pixels);
}

void USurefootComponent::SetImageFromRenderTarget(int32 Agent, const FString& Name, UTextureRenderTarget2D* Target)
{
	const FSurefootImage* Image = FindImage(Agent, Name);
	if (!Image)
	{
		return;
	}
	if (!Target || Target->SizeX != Image->Width || Target->SizeY != Image->Height || Image->Channels != 3)
	{
		ReportError(FString::Printf(TEXT("the image %s needs 3 channels, and a render target %d wide and %d high"), *Name, Image->Width, Image->Height));
		return;
	}
	FTextureRenderTargetResource* Resource = FApp::CanEverRender() ? Target->GameThread_GetRenderTargetResource() : nullptr;
	TArray<FColor> Colors;
	if (!Resource || !Resource->ReadPixels(Colors))
	{
		ReportError(FString::Printf(TEXT("the image %s cannot be read\nNothing is drawn with -nullrhi. Use -RenderOffscreen."), *Name));
		return;
	}
	TArray<uint8> Pixels;
	Pixels.Reserve(3 * Colors.Num());
	for (const FColor& Color : Colors)
	{
		Pixels.Append({Color.R, Color.G, Color.B});
	}
	SetImage(Agent, Name, Pixels);
}

TArray<float> USurefootComponent::WithImages(int32 Agent, const TArray<float>& Numbers)
{
	TArray<float> Values = Numbers;
	FAgentImages& Images = AgentImages.FindOrAdd(Agent);
	for (const FSurefootImage& Image : Images.Declared)
	{
		const int32 First = Values.AddZeroed(SUREFOOT_IMAGE_SIZE(Image.Height, Image.Width, Image.Channels));
		if (const TArray<uint8>* Pixels = Images.Given.Find(Image.Name))
		{
			FMemory::Memcpy(surefoot_pixels(&Values[First]), Pixels->GetData(), Pixels->Num());
		}
		else
		{
			ReportError(FString::Printf(TEXT("agent number %d needs Set Image for %s before each observation"), Agent, *Image.Name));
		}
	}
	Images.Given.Reset();
	return Values;
}

void USurefootComponent::Ask(int32 Agent, const TArray<float>& Observation, const TArray<bool>& Legal)
{
	static_assert(sizeof(bool) == sizeof(uint8_t));
	const TArray<float> Values = WithImages(Agent, Observation);
	surefoot_ask_masked(Link, Agent, Values.GetData(), Values.Num(), reinterpret_cast<const uint8_t*>(Legal.GetData()), Legal.Num());
}

TArray<float> USurefootComponent::Action(int32 Agent) const
{
	return TArray<float>(surefoot_action(Link, Agent), surefoot_action_count(Link, Agent));
}

void USurefootComponent::Reward(int32 Agent, double Amount) { surefoot_reward(Link, Agent, Amount); }

void USurefootComponent::RewardByName(const FString& Name, double Amount) { surefoot_reward_by_name(Link, TCHAR_TO_UTF8(*Name), Amount); }

void USurefootComponent::RewardTeam(const FString& Team, double Amount) { surefoot_reward_team(Link, TCHAR_TO_UTF8(*Team), Amount); }

void USurefootComponent::Win(const FString& Team) { surefoot_win(Link, TCHAR_TO_UTF8(*Team)); }

void USurefootComponent::Tie() { surefoot_tie(Link); }

void USurefootComponent::SetState(const TArray<float>& Values) { surefoot_state(Link, Values.GetData(), Values.Num()); }

void USurefootComponent::End(int32 Agent, ESurefootEnding Why, const TArray<float>& FinalObservation)
{
	// Only a truncation uses the final observation, so the others leave the agent's images for its next Ask.
	const bool bHasImages = !AgentImages.FindOrAdd(Agent).Declared.IsEmpty();
	const TArray<float> Values = Why == ESurefootEnding::Truncated ? WithImages(Agent, FinalObservation)
		: bHasImages ? TArray<float>() : FinalObservation;
	surefoot_end(Link, Agent, ToEnding(Why), Values.GetData(), Values.Num());
}

bool USurefootComponent::MustRespawn(int32 Agent) const { return surefoot_must_respawn(Link, Agent) != 0; }

void USurefootComponent::Outcome(int32 Agent, ESurefootOutcome Result)
{
	surefoot_outcome(Link, Agent, static_cast<surefoot_result>(static_cast<int>(Result) + 1));
}

void USurefootComponent::Over(ESurefootEnding Why) { surefoot_over(Link, ToEnding(Why)); }

void USurefootComponent::Count(const FString& Name) { surefoot_count(Link, TCHAR_TO_UTF8(*Name)); }

void USurefootComponent::Measure(const FString& Name, float Value) { surefoot_measure(Link, TCHAR_TO_UTF8(*Name), Value); }

void USurefootComponent::ReportError(const FString& Text) { surefoot_error(Link, TCHAR_TO_UTF8(*Text)); }

double USurefootComponent::OptionNumber(const FString& Name, double Otherwise) const
{
	return surefoot_option_number(Link, TCHAR_TO_UTF8(*Name), Otherwise);
}

double USurefootComponent::ParameterNumber(const FString& Name, double Otherwise) const
{
	return surefoot_parameter_number(Link, TCHAR_TO_UTF8(*Name), Otherwise);
}

FString USurefootComponent::ParameterText(const FString& Name, const FString& Otherwise) const
{
	const char* Text = surefoot_parameter_text(Link, TCHAR_TO_UTF8(*Name), nullptr);
	return Text ? FString(UTF8_TO_TCHAR(Text)) : Otherwise;
}

void USurefootComponent::AddLocalPosition(TArray<float>& Observation, const FTransform& Agent, FVector Point)
{
	surefoot_local_position(AddThree(Observation), ToPose(Agent), ToVec3(Point));
}

void USurefootComponent::AddLocalDirection(TArray<float>& Observation, const FTransform& Agent, FVector Direction)
{
	surefoot_local_direction(AddThree(Observation), ToPose(Agent), ToVec3(Direction));
}

void USurefootComponent::AddLocalVelocity(TArray<float>& Observation, const FTransform& Agent, FVector Velocity)
{
	surefoot_local_velocity(AddThree(Observation), ToPose(Agent), ToVec3(Velocity));
}
